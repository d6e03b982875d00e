// Views a call's argument as a span of elements, selects their encoding, and erases their type.
#pragma once

#include "safety/typed/encodings/erased_buffers.hpp"
#include "safety/typed/encodings/iovec.hpp"
#include "safety/typed/encodings/serialised.hpp"
#include "safety/typed/types/type_description.hpp"

namespace mpisafe::typed::detail {

template <class T>
concept ContiguousRange = std::ranges::contiguous_range<T> && std::ranges::sized_range<T> && !Record<T>;

template <class T>
concept View = std::ranges::borrowed_range<std::remove_cvref_t<T>> || std::ranges::view<std::remove_cvref_t<T>>;

template <class T>
auto get_elements(T& buffer) {
    if constexpr (ContiguousRange<T>) {
        return std::span(std::ranges::data(buffer), std::ranges::size(buffer));
    } else {
        return std::span(std::addressof(buffer), 1);
    }
}

template <class T>
using ElementOf = typename decltype(get_elements(std::declval<T&>()))::element_type;

template <class T, Encoding requested>
struct Codec {
    static constexpr Encoding encoding = requested == Encoding::fastest ? fastest_encoding<T> : requested;
    static_assert(encoding >= fastest_encoding<T>,
                  "mpisafe: this encoding cannot carry the type: flat needs a trivially copyable one, and iovec allows "
                  "only std::vector and std::string on the heap");
    // After a failed assertion nothing more is instantiated, so that the assertion is the only error.
    static constexpr bool is_valid = type_properties<T>.is_supported && encoding >= fastest_encoding<T>;
    using Coder = std::conditional_t<encoding == Encoding::iovec, Iovec, Serialised>;
    static constexpr bool is_sent_verbatim = is_valid && is_verbatim<T, encoding>;
    static constexpr bool is_packed = is_valid && !is_sent_verbatim;

    // Null before the type's first use, so use the result only for comparison.
    static const WireType* find_wire_type() { return registered_type<T, encoding>.load(std::memory_order_relaxed); }

    static SendBuffer erase_for_send(std::span<const T> elements) {
        SendBuffer buffer{.elements = elements.data(), .count = elements.size()};
        if constexpr (is_valid) buffer.type = &get_wire_type<T, encoding>();
        if constexpr (is_packed) buffer.encode = encode;
        if constexpr (is_packed && fastest_encoding<T> <= Encoding::iovec) buffer.measure = measure;
        return buffer;
    }

    static ReceiveBuffer erase_for_receive(std::span<T> elements, void* container = nullptr,
                                           ReceiveBuffer::Resize resize = nullptr) {
        ReceiveBuffer buffer{nullptr, elements.data(), elements.size(), container, resize};
        if constexpr (is_valid) buffer.type = &get_wire_type<T, encoding>();
        if constexpr (is_packed) buffer.decode = decode;
        return buffer;
    }

    // Flattened, since a Cursor whose address is passed to a call cannot stay in registers.
    [[gnu::flatten]] static void encode(const void* first, std::size_t count, Writer& writer) {
        Coder::encode(static_cast<const T*>(first), count, writer);
    }

    [[gnu::flatten]] static void decode(void* first, std::size_t count, Reader& reader) {
        Coder::decode(static_cast<T*>(first), count, reader);
    }

    [[gnu::flatten]] static SizeCounter measure(const void* first, std::size_t count) {
        SizeCounter counter;
        Coder::encode(static_cast<const T*>(first), count, counter);
        return counter;
    }
};

template <class Buffer, Encoding encoding>
using CodecOf = Codec<std::remove_const_t<ElementOf<Buffer>>, encoding>;

template <Encoding encoding, class T>
SendBuffer make_send_buffer(const T& buffer) {
    return CodecOf<const T, encoding>::erase_for_send(get_elements(buffer));
}

template <Encoding encoding, class T>
ReceiveBuffer make_receive_buffer(T& buffer) {
    static_assert(!std::is_const_v<ElementOf<T>>, "mpisafe: cannot receive into a const buffer");
    if constexpr (std::is_const_v<ElementOf<T>>) {
        return {};
    } else if constexpr (ContiguousRange<T> && requires { buffer.resize(std::size_t{}); }) {
        const auto resize = [](void* erased, std::size_t count) -> void* {
            T& container = *static_cast<T*>(erased);
            if (count != std::ranges::size(container)) container.resize(count);
            return std::ranges::data(container);
        };
        return CodecOf<T, encoding>::erase_for_receive(get_elements(buffer), std::addressof(buffer), resize);
    } else {
        return CodecOf<T, encoding>::erase_for_receive(get_elements(buffer));
    }
}

// make_receive_buffer() for a parameter `T&& buffer`; rejects a temporary that owns its elements.
template <Encoding encoding, class T>
ReceiveBuffer make_lvalue_receive_buffer(std::remove_reference_t<T>& buffer) {
    static_assert(std::is_lvalue_reference_v<T> || View<T>,
                  "mpisafe: a message received into a temporary would be lost");
    return make_receive_buffer<encoding>(buffer);
}

template <class T>
constexpr void require_owner() {
    static_assert(!View<T>,
                  "mpisafe: this call needs a value that owns its elements, and a view does not; to send "
                  "or receive a view, use exchange() or a blocking call");
}

}  // namespace mpisafe::typed::detail
