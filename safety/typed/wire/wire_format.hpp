// The wire format of a message.
//
// Every message is exactly one transfer on the header channel, with the user's tag, so the transport does the matching.
// That transfer is normally a header. A header is at most `max_header_bytes` long, so it is never truncated, and it is
// validated before the caller's buffer is written. It has one of two forms:
//   TypeTag, elements                      if the type is verbatim and the elements fit `max_inline_bytes`
//   TypeTag, PayloadInfo, [packed data]    otherwise; the packed data is inline if it fits `max_inline_bytes`
// The packed data is the output of the encoding, or the elements themselves if the type is verbatim. The rest follows
// in fragments on the payload channel, with the same tag: first packed data that is not inline, then the heap blocks
// that the encoding did not copy.
//
// With header elision (header_elision/elision_tables.hpp), the header channel carries the raw elements instead. A
// zero-length transfer is a redirect: the message has a different type or count, and its header follows on the payload
// channel.
//
// The control channel carries each TypeDefinition before the type's first use, the replies of the header elision
// handshake, and the message counts at shutdown.
#pragma once

#include <cstring>

#include "safety/core/signature/digest.hpp"
#include "safety/typed/encodings/byte_stream.hpp"
#include "safety/typed/types/wire_type.hpp"

namespace mpisafe::typed::detail {

// Up to this size, two copies cost less than a second transfer.
inline constexpr std::size_t max_inline_bytes = 4096;
// Bounds the memory needed to discard a message, and keeps MPI counts within an int.
inline constexpr std::size_t max_fragment_bytes = std::size_t{4} << 20;

// Tags on the control channel.
inline constexpr int definition_tag = 0;
inline constexpr int shutdown_count_tag = 1;
inline constexpr int first_reply_tag = 2;

constexpr std::size_t count_fragments(std::size_t bytes, std::size_t fragment_bytes = max_fragment_bytes) {
    return (bytes + fragment_bytes - 1) / fragment_bytes;
}

// The sender's id for the type, two flags and an odd parity bit. It must stay at two bytes, so that an 8-byte payload
// still fits the 32-byte cell of Open MPI's shared-memory queue.
class TypeTag {
public:
    TypeTag() = default;
    TypeTag(std::uint16_t type_id, bool has_payload_info, bool has_elision_request)
        : bits_(type_id | (has_payload_info ? payload_info_bit : 0) | (has_elision_request ? elision_request_bit : 0)) {
        if (!has_valid_parity()) bits_ |= parity_bit;
    }

    [[nodiscard]] std::size_t type_id() const { return bits_ % max_type_count; }
    [[nodiscard]] bool has_payload_info() const { return (bits_ & payload_info_bit) != 0; }
    // A request to start header elision, or to revoke it if it is active.
    [[nodiscard]] bool has_elision_request() const { return (bits_ & elision_request_bit) != 0; }
    [[nodiscard]] bool has_valid_parity() const { return __builtin_parity(bits_) != 0; }

private:
    static constexpr std::uint16_t payload_info_bit = max_type_count;
    static constexpr std::uint16_t elision_request_bit = 2 * max_type_count;
    static constexpr std::uint16_t parity_bit = 4 * max_type_count;

    std::uint16_t bits_ = 0;
};

struct PayloadInfo {
    std::uint64_t count = 0;
    std::uint64_t packed_bytes = 0;
    std::uint64_t block_bytes = 0;
    std::uint32_t packed_fragment_bytes = max_fragment_bytes;  // the segment size, if the send is pipelined
    std::uint32_t checksum = 0;                                // of the fields above
    // Validated separately from the lengths, so that a message with a corrupt length can still be discarded.
    std::uint32_t fragment_count = 0;
    std::uint32_t fragment_count_inverted = ~0U;

    [[nodiscard]] std::uint32_t compute_checksum() const {
        return mix(mix(count, packed_bytes), mix(block_bytes, packed_fragment_bytes));
    }
    [[nodiscard]] bool is_packed_data_inline() const { return packed_bytes <= max_inline_bytes; }
    bool operator==(const PayloadInfo&) const = default;

    static PayloadInfo create(std::size_t count, std::size_t packed_bytes, const Writer::Blocks& blocks = {},
                              std::uint32_t packed_fragment_bytes = max_fragment_bytes) {
        PayloadInfo info{count, packed_bytes, 0, packed_fragment_bytes};
        if (!info.is_packed_data_inline()) info.fragment_count = count_fragments(packed_bytes, packed_fragment_bytes);
        for (const std::span block : blocks) {
            info.block_bytes += block.size();
            info.fragment_count += count_fragments(block.size());
        }
        info.checksum = info.compute_checksum();
        info.fragment_count_inverted = ~info.fragment_count;
        return info;
    }
};

// The offset of the inline packed data in a header that has a PayloadInfo.
inline constexpr std::size_t inline_data_offset = sizeof(TypeTag) + sizeof(PayloadInfo);
inline constexpr std::size_t max_header_bytes = inline_data_offset + max_inline_bytes;

}  // namespace mpisafe::typed::detail
