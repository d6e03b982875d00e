// The macro that declares a struct's members to the typed API.
#pragma once

#include <concepts>
#include <tuple>
#include <type_traits>

// Write MPISAFE_RECORD(Particle, id, mass, position); after the struct, in its namespace. For private members or a
// template, write it inside the class after `friend`. It uses a structured binding, so omitting a member is a compile
// error.
// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses
#define MPISAFE_RECORD(Type, ...)                                                                     \
    constexpr auto mpisafe_members(::mpisafe::typed::detail::MaybeConst<Type> auto& mpisafe_record) { \
        auto& [__VA_ARGS__] = mpisafe_record;                                                         \
        return ::std::tie(__VA_ARGS__);                                                               \
    }                                                                                                 \
    static_assert(true)
// NOLINTEND(bugprone-macro-parentheses)

namespace mpisafe::typed::detail {

template <class Given, class T>
concept MaybeConst = std::same_as<std::remove_const_t<Given>, T>;

template <class T>
concept Record = requires(T& value) {
    mpisafe_members(value);
};

}  // namespace mpisafe::typed::detail
