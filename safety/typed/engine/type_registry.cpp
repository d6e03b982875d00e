#include "safety/typed/engine/type_registry.hpp"

#include <algorithm>

namespace mpisafe::typed::detail {

void TypeRegistry::send_definitions(int dest, const WireType& type) {
    Operation& operation = context_.acquire_operation(Stage::sending);
    OperationHandle handle(operation);
    for (std::size_t& next_id = peers_[dest].sent_count; next_id <= type.id; ++next_id) {
        context_.post_send(operation, {dest, definition_tag, Channel::control},
                           std::as_bytes(std::span(&get_type_by_id(next_id).definition, 1)));
    }
    handle.detach({nullptr, nullptr});
}

const TypeDefinition& TypeRegistry::get_or_receive_definition(int source, std::size_t type_id) {
    std::vector<TypeDefinition>& received = peers_[source].received;
    // A blocking receive is safe: each definition was sent before the header that uses it.
    while (received.size() <= type_id) {
        TypeDefinition& next = received.emplace_back();
        context_.transport->receive({source, definition_tag, Channel::control},
                                    std::as_writable_bytes(std::span(&next, 1)));
        next.min_bytes = std::max<std::uint64_t>(next.min_bytes, 1);
    }
    return received[type_id];
}

std::int64_t TypeRegistry::compute_definition_balance() const {
    std::int64_t balance = 0;
    for (const Peer& peer : peers_) balance += static_cast<std::int64_t>(peer.sent_count) - std::ssize(peer.received);
    return balance;
}

}  // namespace mpisafe::typed::detail
