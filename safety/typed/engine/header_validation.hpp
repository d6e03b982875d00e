// Parses a received header, and checks its type and count against the receive buffer.
#pragma once

#include "safety/typed/engine/type_registry.hpp"

namespace mpisafe::typed::detail {

class HeaderValidator {
public:
    HeaderValidator(EngineContext& context, TypeRegistry& types)
        : context_(context), types_(types), peers_(context.peer_count) {}

    // Fast path. Whether `header` describes a verbatim message of a known type, of at most one fragment, that has
    // exactly the type and count of `buffer`. Has no side effect; if it returns false, use parse_and_check().
    [[gnu::always_inline]] bool matches_exactly(const ReceiveBuffer& buffer, const std::byte* header,
                                                const ReceiveInfo& info, bool has_payload_info) const {
        if (info.bytes < sizeof(TypeTag) || context_.headerless.receiver_table.find({info.source, info.tag}) != nullptr)
            return false;
        TypeTag type_tag;
        std::memcpy(&type_tag, header, sizeof type_tag);
        if (type_tag.has_payload_info() != has_payload_info || type_tag.has_elision_request() ||
            !type_tag.has_valid_parity() || buffer.type == nullptr ||
            !types_.has_matching_type(info.source, type_tag.type_id(), *buffer.type) || buffer.decode != nullptr) {
            return false;
        }
        const std::size_t bytes = buffer.size_bytes();
        if (!has_payload_info) return info.bytes == sizeof type_tag + bytes;
        PayloadInfo payload;
        std::memcpy(&payload, header + sizeof type_tag, sizeof payload);
        return info.bytes == inline_data_offset && payload.fragment_count == 1 && !is_desynchronized(info.source) &&
               payload == PayloadInfo::create(buffer.count, bytes);
    }

    // General path. Sets `operation.payload` and the status count from the first `bytes` of `operation.header`. Throws
    // Error if the header is corrupt or does not match the buffer.
    void parse_and_check(Operation& operation, TypeTag type_tag, std::size_t bytes);
    // Throws Error unless `operation.buffer` accepts `operation.payload` with elements of `sent_type`.
    void check_against_buffer(const Operation& operation, const TypeDefinition& sent_type) const;

    // After a corrupt header from `source`, it is unknown where its next message starts on the payload channel.
    [[nodiscard]] bool is_desynchronized(int source) const { return peers_[source].is_desynchronized; }

private:
    struct Peer {
        bool is_desynchronized = false;
    };

    EngineContext& context_;
    TypeRegistry& types_;
    std::vector<Peer> peers_;
};

}  // namespace mpisafe::typed::detail
