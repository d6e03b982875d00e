// Compile-time properties of a type: its signature, whether it is supported, and its fastest encoding.
#pragma once

#include <algorithm>
#include <bit>
#include <memory>
#include <ranges>

#include "safety/core/signature/digest.hpp"
#include "safety/typed/base/types.hpp"
#include "safety/typed/types/type_traits.hpp"

namespace mpisafe::typed {
namespace detail {

struct ScalarInfo {
    std::string_view name;
    std::string_view mpi_name;  // the name that the layer hashes for the same type
    mpisafe::Encoding encoding;
};

// Integers are identified by size and signedness, which do not depend on the compiler.
template <class T>
constexpr ScalarInfo get_scalar_info() {
    using enum mpisafe::Encoding;
    if constexpr (std::same_as<T, std::byte>) {
        return {"byte", "MPI_BYTE", byte};
    } else if constexpr (std::is_enum_v<T>) {
        return get_scalar_info<std::underlying_type_t<T>>();
    } else if constexpr (std::same_as<T, bool>) {
        return {"bool", "MPI_CXX_BOOL", boolean};
    } else if constexpr (std::same_as<T, char>) {
        return {"char", "MPI_CHAR", std::is_signed_v<char> ? signed_integer : unsigned_integer};
    } else if constexpr (std::is_integral_v<T>) {
        constexpr std::array<ScalarInfo, 8> integers{{{"uint8", "MPI_UINT8_T", unsigned_integer},
                                                      {"uint16", "MPI_UINT16_T", unsigned_integer},
                                                      {"uint32", "MPI_UINT32_T", unsigned_integer},
                                                      {"uint64", "MPI_UINT64_T", unsigned_integer},
                                                      {"int8", "MPI_INT8_T", signed_integer},
                                                      {"int16", "MPI_INT16_T", signed_integer},
                                                      {"int32", "MPI_INT32_T", signed_integer},
                                                      {"int64", "MPI_INT64_T", signed_integer}}};
        return integers[(std::is_signed_v<T> ? 4 : 0) + std::countr_zero(sizeof(T))];
    } else if constexpr (std::same_as<T, float>) {
        return {"float", "MPI_FLOAT", real};
    } else if constexpr (std::same_as<T, double>) {
        return {"double", "MPI_DOUBLE", real};
    } else if constexpr (std::same_as<T, long double>) {
        return {"long double", "MPI_LONG_DOUBLE", extended_real};
    } else if constexpr (std::same_as<T, std::complex<float>>) {
        return {"complex<float>", "MPI_CXX_FLOAT_COMPLEX", complex};
    } else if constexpr (std::same_as<T, std::complex<double>>) {
        return {"complex<double>", "MPI_CXX_DOUBLE_COMPLEX", complex};
    } else {
        static_assert(std::same_as<T, std::complex<long double>>, "mpisafe: MPI has no such number type");
        return {"complex<long double>", "MPI_CXX_LONG_DOUBLE_COMPLEX", extended_complex};
    }
}

// A pseudo-element of a digest, for structure that MPI type maps cannot express, such as the start of a variable-length
// sequence.
constexpr Digest make_marker(std::string_view category) {
    return Digest::of_basic(category, mpisafe::Encoding::byte, 1);
}

struct TypeProperties {
    Digest signature{};
    Encoding fastest = Encoding::flat;
    std::size_t min_bytes = 0;  // the minimum encoded size of one value, in any encoding
    bool is_supported = true;

    [[nodiscard]] constexpr TypeProperties then(const TypeProperties& next) const {
        return {signature.then(next.signature), std::max(fastest, next.fastest), min_bytes + next.min_bytes,
                is_supported && next.is_supported};
    }
};

template <class T>
concept Pointer = std::is_pointer_v<T> || std::is_member_pointer_v<T> || std::is_null_pointer_v<T> ||
    requires(T pointer) {
    typename T::element_type;
    pointer.get();
};

// Only the first assertion that applies fails, and the compiler's note names the type.
template <class T, bool is_recursive>
constexpr TypeProperties reject_type() {
    constexpr bool is_pointer = Pointer<T>;
    constexpr bool is_view = std::ranges::borrowed_range<T>;
    constexpr bool is_immutable = std::is_const_v<T> || Record<T>;
    constexpr bool is_empty = std::is_empty_v<T> || kind_of<T> == Kind::array;
    static_assert(!is_pointer,
                  "mpisafe: a pointer cannot be sent, as its address is invalid in another process; send what it "
                  "points to, as a value or a std::span");
    static_assert(!is_view, "mpisafe: a view inside a message cannot be sent; use a std::vector or std::string there");
    static_assert(!is_recursive, "mpisafe: a record that contains itself cannot be sent; link its nodes by index");
    static_assert(
        is_pointer || is_view || is_recursive || !is_immutable,
        "mpisafe: a record must be default-constructible and assignable, so no member is const or a reference");
    static_assert(is_immutable || !is_empty, "mpisafe: an empty type cannot be sent");
    static_assert(is_pointer || is_view || is_recursive || is_immutable || is_empty,
                  "mpisafe: this type cannot be sent; if it is a struct, declare its members with MPISAFE_RECORD");
    return {.min_bytes = 1, .is_supported = false};
}

template <class T, class... Outer>
constexpr TypeProperties compute_properties();

template <class... Outer, class... Components>
constexpr TypeProperties concatenate_properties(TypeList<Components...> /*components*/,
                                                const TypeProperties& separator = {}) {
    TypeProperties properties;
    ((properties = properties.then(compute_properties<Components, Outer...>()).then(separator)), ...);
    return properties;
}

template <class T>
constexpr bool is_empty_type() {
    if constexpr (kind_of<T> == Kind::array) return TypeTraits<T>::extent == 0;
    return std::is_empty_v<T>;
}

template <class T, class... Outer>
constexpr TypeProperties compute_properties() {
    constexpr Kind kind = kind_of<T>;
    constexpr bool is_recursive = (std::same_as<T, Outer> || ...);
    constexpr bool is_immutable = Record<T> && !(std::is_default_constructible_v<T> && std::is_move_assignable_v<T>);
    constexpr typename TypeTraits<T>::Components components;
    if constexpr (kind == Kind::unsupported || std::is_const_v<T> || is_recursive || is_immutable ||
                  is_empty_type<T>()) {
        return reject_type<T, is_recursive>();
    } else if constexpr (kind == Kind::scalar) {
        constexpr ScalarInfo scalar = get_scalar_info<T>();
        return {Digest::of_basic(scalar.mpi_name, scalar.encoding, sizeof(T)), Encoding::flat, sizeof(T)};
    } else if constexpr (kind == Kind::array) {
        const TypeProperties element = concatenate_properties<Outer...>(components);
        constexpr std::size_t extent = TypeTraits<T>::extent;
        return {element.signature.repeated(extent), element.fastest, element.min_bytes * extent, element.is_supported};
    } else if constexpr (kind == Kind::members) {
        constexpr bool is_flat = Record<T> && std::is_trivially_copyable_v<T>;
        return concatenate_properties<T, Outer...>(components)
            .then({.fastest = is_flat ? Encoding::flat : Encoding::iovec});
    } else {
        TypeProperties properties = TypeProperties{make_marker(TypeTraits<T>::category),
                                                   kind == Kind::contiguous ? Encoding::iovec : Encoding::serialised}
                                        .then(concatenate_properties<Outer...>(components, {make_marker("next")}))
                                        .then({make_marker("end")});
        properties.min_bytes = kind == Kind::choice ? 1 : sizeof(std::uint64_t);
        return properties;
    }
}

template <class T>
inline constexpr TypeProperties type_properties = compute_properties<T>();

template <class T>
concept Flat = (type_properties<T>.fastest == Encoding::flat);

}  // namespace detail

// The layer's digest of T's basic types, in order. It is independent of type names, compiler and build.
template <class T>
inline constexpr Digest signature = detail::type_properties<T>.signature;

template <class T>
inline constexpr Encoding fastest_encoding = detail::type_properties<T>.fastest;

}  // namespace mpisafe::typed
