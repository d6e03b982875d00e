// The receiver's side of the handshake in header_elision/elision_tables.hpp.
#pragma once

#include "safety/typed/engine/context.hpp"

namespace mpisafe::typed::detail {

class ElisionHandshake {
public:
    ElisionHandshake(EngineContext& context, const PayloadQueue& queue) : context_(context), queue_(queue) {}

    // Call after checking a header that has the request bit. `next_sequence_number` is that of the next receive.
    void handle_request(const Operation& operation, std::uint64_t next_sequence_number);
    // Replies, unless a receive posted before the request may still match. Each later message with the key retries.
    void try_reply(ReceiverElisionTable::Entry& entry);

    [[nodiscard]] std::int64_t sent_reply_count() const { return sent_reply_count_; }

private:
    void send_reply(MatchKey key, bool is_accepted);

    EngineContext& context_;
    const PayloadQueue& queue_;
    std::int64_t sent_reply_count_ = 0;
};

}  // namespace mpisafe::typed::detail
