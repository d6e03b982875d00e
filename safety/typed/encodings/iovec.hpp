// The iovec encoding. Lengths and small members are packed into one buffer. Large heap blocks are sent and received in
// place, without a copy.
#pragma once

#include "safety/typed/encodings/byte_stream.hpp"
#include "safety/typed/types/type_properties.hpp"

namespace mpisafe::typed::detail {

struct Iovec {
    // `Out` is Writer or SizeCounter.
    template <class T, class Out>
    static void encode(const T* elements, std::size_t count, Out& out) {
        typename Out::Cursor cursor(out);
        write_all(elements, count, cursor);
    }

    template <class T>
    static void decode(T* elements, std::size_t count, Reader& reader) {
        Reader::Cursor cursor(reader);
        read_all(elements, count, cursor);
    }

    template <class T>
    static void write_all(const T* elements, std::size_t count, auto& cursor) {
        if constexpr (Flat<T>) {
            cursor.gather(elements, count * sizeof(T));
        } else {
            for (const T& element : std::span(elements, count)) write(element, cursor);
        }
    }

    template <class T>
    static void read_all(T* elements, std::size_t count, Reader::Cursor& cursor) {
        if constexpr (Flat<T>) {
            cursor.scatter(elements, count * sizeof(T));
        } else {
            for (T& element : std::span(elements, count)) read(element, cursor);
        }
    }

    template <class T>
    static void write(const T& value, auto& cursor) {
        if constexpr (Flat<T>) {
            cursor.put(value);
        } else if constexpr (kind_of<T> == Kind::members) {
            for_each_member(value, [&](const auto& member) { write(member, cursor); });
        } else {
            const std::uint64_t count = std::size(value);
            if (kind_of<T> == Kind::contiguous) cursor.put(count);
            write_all(std::data(value), count, cursor);
        }
    }

    template <class T>
    static void read(T& value, Reader::Cursor& cursor) {
        if constexpr (Flat<T>) {
            cursor.get(value);
        } else if constexpr (kind_of<T> == Kind::members) {
            for_each_member(value, [&](auto& member) { read(member, cursor); });
        } else {
            std::uint64_t count = std::size(value);
            if constexpr (kind_of<T> == Kind::contiguous) {
                using Element = typename T::value_type;
                cursor.get(count);
                if (count != value.size()) {
                    cursor.check_allocation(count, Flat<Element> ? sizeof(Element) : type_properties<Element>.min_bytes,
                                            sizeof(Element));
                    resize(value, count);
                }
            }
            read_all(std::data(value), count, cursor);
        }
    }

private:
    // Not inlined, since the rest of the decoder is flattened into one loop.
    [[gnu::noinline]] static void resize(auto& container, std::size_t count) { container.resize(count); }
};

}  // namespace mpisafe::typed::detail
