// Classifies C++ types into the kinds that the encodings support, and lists each type's component types.
#pragma once

#include <array>
#include <complex>
#include <deque>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

#include "safety/typed/base/record.hpp"

namespace mpisafe::typed::detail {

enum class Kind {
    unsupported,
    scalar,
    array,       // a fixed number of elements of one component type
    members,     // one value of each component type: a record, pair or tuple
    contiguous,  // a variable number of elements in one heap block
    container,   // a variable number of entries, not contiguous in memory
    choice,      // an optional or a variant
};

template <class... Types>
struct TypeList {};

template <Kind component_kind, class... Types>
struct TypeComponents {
    static constexpr Kind kind = component_kind;
    using Components = TypeList<Types...>;
};

// Variable-size kinds define `category`, which enters the signature. Containers of the same category, such as std::map
// and std::unordered_map, match each other.
template <class T>
struct TypeTraits : TypeComponents<Kind::unsupported> {};

template <class T>
concept Number = std::is_arithmetic_v<T> &&(std::is_floating_point_v<T> || sizeof(T) <= 8);

template <class T>
requires Number<T> || std::is_enum_v<T>
struct TypeTraits<T> : TypeComponents<Kind::scalar> {
};

template <std::floating_point T>
struct TypeTraits<std::complex<T>> : TypeComponents<Kind::scalar> {};

template <class T, std::size_t size>
struct ArrayOf : TypeComponents<Kind::array, T> {
    static constexpr std::size_t extent = size;
};
template <class T, std::size_t size>
struct TypeTraits<T[size]> : ArrayOf<T, size> {};
template <class T, std::size_t size>
struct TypeTraits<std::array<T, size>> : ArrayOf<T, size> {};

template <class... Types>
TypeComponents<Kind::members, Types...> deduce_members(std::tuple<Types&...>);
template <Record T>
struct TypeTraits<T> : decltype(deduce_members(mpisafe_members(std::declval<T&>()))) {};
template <class First, class Second>
struct TypeTraits<std::pair<First, Second>> : TypeComponents<Kind::members, First, Second> {};
template <class... Types>
struct TypeTraits<std::tuple<Types...>> : TypeComponents<Kind::members, Types...> {};

template <Kind component_kind, class T>
struct SequenceOf : TypeComponents<component_kind, T> {
    static constexpr std::string_view category = "sequence";
};
template <class T, class Allocator>
struct TypeTraits<std::vector<T, Allocator>>
    : SequenceOf<std::same_as<T, bool> ? Kind::container : Kind::contiguous, T> {};
template <class T, class Traits, class Allocator>
struct TypeTraits<std::basic_string<T, Traits, Allocator>> : SequenceOf<Kind::contiguous, T> {};
template <class T, class Allocator>
struct TypeTraits<std::deque<T, Allocator>> : SequenceOf<Kind::container, T> {};
template <class T, class Allocator>
struct TypeTraits<std::list<T, Allocator>> : SequenceOf<Kind::container, T> {};

template <class Key>
struct SetOf : TypeComponents<Kind::container, Key> {
    static constexpr std::string_view category = "set";
};
template <class Key, class... Rest>
struct TypeTraits<std::set<Key, Rest...>> : SetOf<Key> {};
template <class Key, class... Rest>
struct TypeTraits<std::unordered_set<Key, Rest...>> : SetOf<Key> {};

template <class Key, class T>
struct MapOf : TypeComponents<Kind::container, Key, T> {
    static constexpr std::string_view category = "map";
};
template <class Key, class T, class... Rest>
struct TypeTraits<std::map<Key, T, Rest...>> : MapOf<Key, T> {};
template <class Key, class T, class... Rest>
struct TypeTraits<std::unordered_map<Key, T, Rest...>> : MapOf<Key, T> {};

template <class T>
struct TypeTraits<std::optional<T>> : TypeComponents<Kind::choice, T> {
    static constexpr std::string_view category = "optional";
};
template <class... Types>
struct TypeTraits<std::variant<Types...>> : TypeComponents<Kind::choice, Types...> {
    static constexpr std::string_view category = "variant";
};

template <class T>
inline constexpr Kind kind_of = TypeTraits<T>::kind;

template <class T>
concept NumberBlock = kind_of<T>
== Kind::contiguous&& Number<typename T::value_type>;

// Calls `visit` on each member of a record, pair or tuple.
template <class T, class Visit>
constexpr void for_each_member(T& value, Visit visit) {
    const auto visit_all = [&](auto&... members) { (visit(members), ...); };
    if constexpr (Record<T>) {
        std::apply(visit_all, mpisafe_members(value));
    } else {
        std::apply(visit_all, value);
    }
}

}  // namespace mpisafe::typed::detail
