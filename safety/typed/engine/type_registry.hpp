// The type definitions that this rank has sent to, and received from, each peer of a communicator.
#pragma once

#include "safety/typed/engine/context.hpp"

namespace mpisafe::typed::detail {

class TypeRegistry {
public:
    explicit TypeRegistry(EngineContext& context) : context_(context), peers_(context.peer_count) {}

    [[nodiscard]] bool is_known_to(int dest, const WireType& type) const { return type.id < peers_[dest].sent_count; }
    // Sends the definitions that `dest` lacks, up to that of `type`. They go in order of id and without gaps, so that a
    // type id tells the peer how many to receive.
    void send_definitions(int dest, const WireType& type);

    // Whether the definition of `type_id` has been received from `source`, and matches `expected`.
    [[nodiscard]] bool has_matching_type(int source, std::size_t type_id, const WireType& expected) const {
        const std::vector<TypeDefinition>& received = peers_[source].received;
        return type_id < received.size() && received[type_id].key == expected.definition.key;
    }
    const TypeDefinition& get_or_receive_definition(int source, std::size_t type_id);

    // Definitions sent minus definitions received.
    [[nodiscard]] std::int64_t compute_definition_balance() const;

private:
    struct Peer {
        std::size_t sent_count = 0;
        std::vector<TypeDefinition> received;  // indexed by the peer's type id
    };

    EngineContext& context_;
    std::vector<Peer> peers_;
};

}  // namespace mpisafe::typed::detail
