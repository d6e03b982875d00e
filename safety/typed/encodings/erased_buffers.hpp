// Type-erased views of the caller's buffers, so that the engine is not a template.
#pragma once

#include "safety/typed/encodings/byte_stream.hpp"
#include "safety/typed/types/wire_type.hpp"

namespace mpisafe::typed::detail {

struct SendBuffer {
    const WireType* type = nullptr;
    const void* elements = nullptr;
    std::size_t count = 0;
    void (*encode)(const void* elements, std::size_t count, Writer&) = nullptr;  // null if the type is verbatim
    SizeCounter (*measure)(const void* elements,
                           std::size_t count) = nullptr;  // null if verbatim, or if measuring is slow

    [[nodiscard]] std::span<const std::byte> as_bytes() const {
        return {static_cast<const std::byte*>(elements), count * type->object_bytes};
    }
};

struct ReceiveBuffer {
    using Resize = void* (*)(void* container, std::size_t count);

    const WireType* type = nullptr;
    void* elements = nullptr;
    std::size_t count = 0;
    void* container = nullptr;  // non-null if the buffer is resizable
    Resize resize = nullptr;
    void (*decode)(void* elements, std::size_t count, Reader&) = nullptr;  // null if the type is verbatim

    [[nodiscard]] std::size_t size_bytes() const { return count * type->object_bytes; }
    [[nodiscard]] std::span<std::byte> as_writable_bytes() const {
        return {static_cast<std::byte*>(elements), size_bytes()};
    }
    [[nodiscard]] bool accepts_count(std::size_t sent_count) const { return sent_count == count || resize != nullptr; }
    [[nodiscard]] std::byte* resize_for(std::size_t sent_count) const {
        return static_cast<std::byte*>(resize != nullptr ? resize(container, sent_count) : elements);
    }

    // Validates `sent_count`, resizes the container, and decodes the whole message from `reader`.
    void decode_message(std::size_t sent_count, Reader& reader) const {
        Reader::Cursor(reader).check_allocation(sent_count, type->definition.min_bytes,
                                                resize != nullptr ? type->object_bytes : 1);
        decode(resize_for(sent_count), sent_count, reader);
        reader.require_end();
    }
};

}  // namespace mpisafe::typed::detail
