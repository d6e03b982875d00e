// The state that the fast path for raw messages uses. It is inline, since each function call adds measurable latency.
#pragma once

#include "safety/typed/header_elision/elision_tables.hpp"

namespace mpisafe::typed::detail {

struct HeaderlessPath {
    HeaderlessPath(Transport& own_transport, const std::size_t& thread_work_count, std::size_t max_message_bytes)
        : transport(own_transport),
          pending_work_count(thread_work_count),
          idle_work_count(own_transport.needs_polling() ? 1 : 0),
          sender_table(own_transport, max_message_bytes) {}

    // Whether a blocking transport call is safe: no operation and no other transport of this thread needs progress.
    [[nodiscard]] bool may_block() const { return pending_work_count == idle_work_count; }

    // If this returns true, `message` is counted as sent, and the caller must send it raw on the header channel.
    bool try_begin_send(const MessageShape& message) {
        if (!sender_table.try_elide(message)) return false;
        ++message_balance;
        return true;
    }

    // For a receive whose shape `receiver_table` guarantees. If this returns false, the transfer was a redirect or is
    // corrupt, and the caller must pass it to Receiver::adopt_completed_receive.
    bool try_complete_receive(std::size_t expected_bytes, std::size_t received_bytes) {
        if (received_bytes != expected_bytes) return false;
        --message_balance;
        return true;
    }

    Transport& transport;  // dangles after close(), which also clears both tables
    const std::size_t& pending_work_count;
    std::size_t idle_work_count;
    std::int64_t message_balance = 0;  // messages sent minus messages received, with or without a header
    SenderElisionTable sender_table;
    ReceiverElisionTable receiver_table;
};

}  // namespace mpisafe::typed::detail
