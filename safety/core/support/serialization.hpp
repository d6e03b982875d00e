// Serializes control messages and type descriptions. Ranks that differ in byte order never get as far as exchanging
// them.
#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>
#include <stdexcept>
#include <string>

namespace mpisafe::wire {

struct DecodeError : std::runtime_error {
    DecodeError() : std::runtime_error("mpisafe: corrupt control message; check that all ranks run the same release") {}
};

// A bounds-checked archive. cereal's BinaryInputArchive would allocate any length that the input specifies.
struct Reader : cereal::InputArchive<Reader, cereal::AllowEmptyClassElision> {
    explicit Reader(std::string_view bytes) : InputArchive(this), rest(bytes), elements_left(bytes.size()) {}

    void take(void* data, std::size_t bytes) {
        if (bytes > rest.size()) throw DecodeError();
        rest.remove_prefix(rest.copy(static_cast<char*>(data), bytes));
    }

    std::string_view rest;
    std::size_t elements_left;  // over all containers, since each element takes at least one byte
};

template <class T>
std::enable_if_t<std::is_arithmetic_v<T>> load(Reader& reader, T& value) {
    std::conditional_t<std::is_same_v<T, bool>, unsigned char, T> stored{};  // a bool may hold only 0 or 1
    reader.take(&stored, sizeof stored);
    value = static_cast<T>(stored);
}

template <class T>
void load(Reader& reader, cereal::BinaryData<T>& block) {
    reader.take(block.data, block.size);
}

template <class T>
void load(Reader& reader, cereal::NameValuePair<T>& named) {
    reader(named.value);
}

template <class T>
void load(Reader& reader, cereal::SizeTag<T>& length) {
    reader(length.size);
    if (length.size > reader.elements_left) throw DecodeError();
    reader.elements_left -= length.size;
}

template <class Message>
std::string encode(const Message& message) {
    std::ostringstream stream;
    cereal::BinaryOutputArchive{stream}(message);
    return std::move(stream).str();
}

// Throws DecodeError.
template <class Message>
Message decode(const std::string& bytes) {
    Message message;
    Reader{bytes}(message);
    return message;
}

}  // namespace mpisafe::wire

template <>
struct cereal::traits::detail::get_output_from_input<mpisafe::wire::Reader> {
    using type = cereal::BinaryOutputArchive;
};
