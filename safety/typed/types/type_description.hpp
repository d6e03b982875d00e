// Computes a type's name, for error messages, and its layout digest, and registers the type on first use.
#pragma once

#include <atomic>

#include "safety/typed/types/type_properties.hpp"
#include "safety/typed/types/wire_type.hpp"

namespace mpisafe::typed::detail {

// GCC and Clang both end this function's name with "T = name]".
template <class T>
auto get_declared_name() {
    const std::string_view function = __PRETTY_FUNCTION__;
    const std::size_t start = function.find("T = ") + 4;
    return std::string(function.substr(start, function.size() - start - 1));
}

template <class T>
std::string format_type_name();

template <class... Components>
std::string format_type_names(TypeList<Components...> /*components*/) {
    std::string names;
    ((names += (names.empty() ? "" : ", ") + format_type_name<Components>()), ...);
    return names;
}

template <class T>
std::string format_type_name() {
    constexpr Kind kind = kind_of<T>;
    const std::string components = format_type_names(typename TypeTraits<T>::Components{});
    if constexpr (kind == Kind::scalar) {
        return std::string(get_scalar_info<T>().name);
    } else if constexpr (kind == Kind::array) {
        return components + '[' + std::to_string(TypeTraits<T>::extent) + ']';
    } else if constexpr (Record<T>) {
        return get_declared_name<T>() + '{' + components + '}';
    } else if constexpr (kind == Kind::members) {
        return '{' + components + '}';
    } else {
        return std::string(TypeTraits<T>::category) + '<' + components + '>';
    }
}

// The signature of T with markers for padding. The flat and iovec encodings copy flat components bytewise, so both
// sides must have the same member offsets.
template <class T>
Digest compute_layout() {
    if constexpr (kind_of<T> == Kind::scalar) {
        return signature<T>;
    } else if constexpr (kind_of<T> == Kind::array) {
        return compute_layout<std::ranges::range_value_t<T>>().repeated(TypeTraits<T>::extent);
    } else if constexpr (kind_of<T> == Kind::contiguous) {
        using Element = typename T::value_type;
        return make_marker(Flat<Element> ? "block" : "each").then(compute_layout<Element>()).then(make_marker("end"));
    } else {
        const auto sample = std::make_unique<T>();
        const auto* previous_end = reinterpret_cast<const char*>(sample.get());
        Digest layout;
        const auto add_padding_until = [&](const void* address) {
            if (Flat<T>)
                layout = layout.then(make_marker("padding").repeated(static_cast<const char*>(address) - previous_end));
        };
        for_each_member(*sample, [&]<class Member>(const Member& member) {
            add_padding_until(std::addressof(member));
            layout = layout.then(compute_layout<Member>());
            previous_end = reinterpret_cast<const char*>(std::addressof(member) + 1);
        });
        add_padding_until(sample.get() + 1);
        return layout;
    }
}

// The signature of T with markers for the heap blocks that the serialised encoding may send separately.
template <class T>
constexpr Digest compute_block_layout() {
    const Digest components = []<class... Components>(TypeList<Components...> /*components*/) {
        Digest all;
        ((all = all.then(compute_block_layout<Components>())), ...);
        return all;
    }(typename TypeTraits<T>::Components{});
    if constexpr (kind_of<T> == Kind::array) {
        return components.repeated(TypeTraits<T>::extent);
    } else if constexpr (kind_of<T> == Kind::contiguous) {
        return make_marker(NumberBlock<T> ? "block" : "each").then(components).then(make_marker("end"));
    } else {
        return kind_of<T> == Kind::members ? components : signature<T>;
    }
}

// Whether the encoded form of an array of T equals its bytes in memory.
template <class T, Encoding encoding>
inline constexpr bool is_verbatim = encoding == Encoding::serialised ? Number<T> : Flat<T>;

template <class T, Encoding encoding>
[[gnu::cold, gnu::noinline]] const WireType& describe_and_register() {
    TypeDescription description{
        signature<T>,         {}, encoding, is_verbatim<T, encoding>, type_properties<T>.min_bytes, sizeof(T),
        format_type_name<T>()};
    if constexpr (encoding == Encoding::serialised) {
        constexpr Digest blocks = make_marker(Number<T> ? "block" : "each").then(compute_block_layout<T>());
        description.layout = blocks;
    } else {
        // The iovec encoding treats an array of flat elements as one block, like the contents of a vector.
        description.layout = make_marker(Flat<T> ? "block" : "each").then(compute_layout<T>());
        if (Flat<T>) description.min_bytes = sizeof(T);
    }
    return register_type(description);
}

// Null until the type's first use. Unlike get_wire_type(), reading it involves no call, so the caller saves no
// registers.
template <class T, Encoding encoding>
inline std::atomic<const WireType*> registered_type = nullptr;

template <class T, Encoding encoding>
const WireType& get_wire_type() {
    static const WireType& type = *(registered_type<T, encoding> = &describe_and_register<T, encoding>());
    return type;
}

}  // namespace mpisafe::typed::detail
