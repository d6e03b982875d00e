#include "safety/typed/engine/elision_handshake.hpp"

#include <algorithm>

namespace mpisafe::typed::detail {

void ElisionHandshake::handle_request(const Operation& operation, std::uint64_t next_sequence_number) {
    ReceiverElisionTable& table = context_.headerless.receiver_table;
    const MatchKey key(operation.status.source, operation.status.tag);
    ReceiverElisionTable::Entry* entry = table.find(key);
    if (entry != nullptr) {
        entry->state = ReceiverElisionTable::State::revoked;
    } else {
        // Elision would add a copy to a receive that has a wildcard or a buffer of a different count.
        const ReceiveBuffer& buffer = operation.buffer;
        const bool is_beneficial =
            !operation.error && !operation.has_wildcard && buffer.decode == nullptr &&
            buffer.count == operation.payload.count &&
            buffer.size_bytes() <= std::min(context_.limits.bare_bytes, context_.limits.message_bytes);
        if (is_beneficial) entry = table.insert({key, buffer.type, buffer.count});
        if (entry == nullptr) return send_reply(key, false);
    }
    entry->request_sequence = next_sequence_number;
    try_reply(*entry);
}

void ElisionHandshake::try_reply(ReceiverElisionTable::Entry& entry) {
    const MatchKey key = entry.shape.key;
    for (const Operation& receive : queue_) {
        if (receive.sequence_number >= entry.request_sequence) break;
        if (receive.stage == Stage::awaiting_header && may_match(receive.status.source, receive.status.tag, key))
            return;
    }
    send_reply(key, true);
    if (entry.state == ReceiverElisionTable::State::requested) {
        entry.state = ReceiverElisionTable::State::accepted;
    } else {
        context_.headerless.receiver_table.erase(entry);
    }
}

// Runs while a receive is being advanced, so it must not advance any other operation.
void ElisionHandshake::send_reply(MatchKey key, bool is_accepted) {
    Operation& operation = context_.acquire_operation(Stage::sending);
    operation.is_detached = true;
    operation.header[0] = static_cast<std::byte>(is_accepted);
    const int reply_tag = MatchKey(context_.transport->rank(), key.tag()).get_reply_tag();
    context_.post_send(operation, {key.peer(), reply_tag, Channel::control}, std::span(operation.header).first(1));
    ++sent_reply_count_;
    context_.progress->advance(operation);
}

}  // namespace mpisafe::typed::detail
