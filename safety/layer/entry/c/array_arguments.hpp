// Converts an array parameter and its length to a span.
#pragma once

#include <cstddef>
#include <span>

namespace mpisafe::handlers {
namespace {

// Empty if `values` is null or `length` is negative.
template <class Value>
std::span<const Value> make_span(const Value* values, int length) {
    return {values, values != nullptr && length > 0 ? static_cast<std::size_t>(length) : 0};
}

}  // namespace
}  // namespace mpisafe::handlers
