#include "safety/typed/engine/header_validation.hpp"

#include "safety/typed/engine/receive_errors.hpp"

namespace mpisafe::typed::detail {

void HeaderValidator::parse_and_check(Operation& operation, TypeTag type_tag, std::size_t bytes) {
    Peer& peer = peers_[operation.status.source];
    PayloadInfo& payload = operation.payload = {};
    const bool has_payload_info = type_tag.has_payload_info() && bytes >= inline_data_offset;
    if (has_payload_info) std::memcpy(&payload, &operation.header[sizeof type_tag], sizeof payload);
    if (!type_tag.has_valid_parity() || has_payload_info != type_tag.has_payload_info() ||
        payload.fragment_count != ~payload.fragment_count_inverted ||
        (peer.is_desynchronized && payload.fragment_count != 0)) {
        peer.is_desynchronized = true;
        payload.fragment_count = 0;
        throw Error(Fault::damaged, corrupt_header_text);
    }

    const TypeDefinition& sent_type = types_.get_or_receive_definition(operation.status.source, type_tag.type_id());
    if (has_payload_info) {
        const std::size_t inline_bytes = payload.is_packed_data_inline() ? payload.packed_bytes : 0;
        if (payload.checksum != payload.compute_checksum() || bytes != inline_data_offset + inline_bytes)
            Reader::throw_damaged();
    } else {
        payload.packed_bytes = bytes - sizeof type_tag;
        payload.count = payload.packed_bytes / sent_type.min_bytes;
    }
    const bool needs_payload_info = !sent_type.verbatim || !payload.is_packed_data_inline();
    if (has_payload_info != needs_payload_info ||
        (sent_type.verbatim && payload.packed_bytes != payload.count * sent_type.min_bytes)) {
        Reader::throw_damaged();
    }
    check_against_buffer(operation, sent_type);
    operation.status.count = payload.count;
}

void HeaderValidator::check_against_buffer(const Operation& operation, const TypeDefinition& sent_type) const {
    const ReceiveBuffer& buffer = operation.buffer;
    if (buffer.type == nullptr) throw Error(Fault::closed, "the message was never received");
    const TypeDefinition& expected_type = buffer.type->definition;
    const PayloadInfo& payload = operation.payload;
    const auto throw_mismatch = [&](Fault fault, const char* prefix, const std::string& suffix) {
        std::string expected = expected_type.format(buffer.count);
        if (buffer.resize != nullptr) expected.replace(0, expected.find(' '), "n");
        throw Error(fault,
                    prefix + (": expected " + expected) + ", but was sent " + sent_type.format(payload.count) + suffix);
    };
    if (sent_type.key != expected_type.key)
        throw_mismatch(Fault::type_mismatch, "type mismatch", format_hidden_difference(expected_type, sent_type));
    if (!buffer.accepts_count(payload.count)) throw_mismatch(Fault::length_mismatch, "length mismatch", "");
    const bool allocates = buffer.decode != nullptr || payload.count != buffer.count;
    if (allocates && payload.packed_bytes + payload.block_bytes > context_.limits.message_bytes) {
        throw_mismatch(Fault::too_large, "message too large",
                       ", above the limit of " + std::to_string(context_.limits.message_bytes) + " bytes");
    }
}

}  // namespace mpisafe::typed::detail
