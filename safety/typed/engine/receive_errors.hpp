// Formats the errors of a receive, and stores them in its Operation.
#pragma once

#include "safety/typed/base/error.hpp"
#include "safety/typed/engine/operation.hpp"

namespace mpisafe::typed::detail {

inline constexpr const char* corrupt_header_text = "the header of this message, or of an earlier one, is corrupt";

inline std::string format_source(const Status& status) {
    return " (from rank " + std::to_string(status.source) + ", tag " + std::to_string(status.tag) + ')';
}

// Stores the current exception in `operation`. An Error gets the message's source and tag appended.
inline void store_error(Operation& operation) {
    try {
        throw;
    } catch (const Error& error) {
        operation.error = std::make_exception_ptr(Error(error.fault(), error.what() + format_source(operation.status)));
    } catch (...) {
        operation.error = std::current_exception();
    }
}

inline Error make_size_error(const Status& status) {
    return {Fault::damaged, "a transfer of the message does not have the expected size" + format_source(status)};
}

}  // namespace mpisafe::typed::detail
