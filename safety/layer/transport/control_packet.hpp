// Defines the cache-line-sized packet that the layers of two ranks exchange, separately from the program's messages.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace mpisafe {

enum class PacketType : std::uint8_t {
    update,
    fragment,  // a leading part of a text too long for one packet
    description,
    flush_request,
    flush_ack,
    invalidate_signatures,
    digest_packet,
    control_message,
};

inline constexpr std::size_t cache_line = 64;

struct alignas(cache_line) ControlPacket {
    using Body = std::array<char, cache_line - sizeof(std::uint64_t)>;

    // The sequence number, length and PacketType in one word, which is written last. Sequence numbers start at 1.
    std::uint64_t header = 0;
    Body body;

    static std::uint64_t make_header(std::uint64_t number, PacketType packet_type, std::size_t length) {
        return number << 16 | length << 8 | static_cast<std::uint8_t>(packet_type);
    }
    static std::uint64_t get_sequence_number(std::uint64_t header) { return header >> 16; }

    PacketType packet_type() const { return static_cast<PacketType>(header & 0xff); }
    std::size_t length() const { return header >> 8 & 0xff; }

    template <class T>
    T as() const {
        static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= sizeof(Body));
        T value;
        std::memcpy(&value, body.data(), sizeof value);
        return value;
    }
};

}  // namespace mpisafe
