#include "safety/typed/engine/shutdown.hpp"

namespace mpisafe::typed::detail {
namespace {

// An allreduce on the control channel, as a reduce and a broadcast over a binary tree. Calls `poll` while it waits.
template <class Poll>
std::int64_t allreduce_sum(EngineContext& context, std::int64_t sum, Poll poll) {
    Transport& transport = *context.transport;
    const auto receive_from = [&](int rank) {
        std::int64_t value = 0;
        const auto handle = transport.start_receive({rank, shutdown_count_tag, Channel::control},
                                                    std::as_writable_bytes(std::span(&value, 1)));
        context.progress->wait_until([&] {
            poll();
            return transport.test_receive(handle).has_value();
        });
        return value;
    };
    const auto send_to = [&](int rank, std::int64_t value) {
        const auto handle =
            transport.start_send({rank, shutdown_count_tag, Channel::control}, std::as_bytes(std::span(&value, 1)));
        context.progress->wait_until([&] {
            poll();
            return transport.test_send(handle);
        });
    };
    const int rank = transport.rank();
    const std::array children{2 * rank + 1, 2 * rank + 2};
    for (const int child : children) sum += context.is_peer(child) ? receive_from(child) : 0;
    if (rank > 0) {
        send_to((rank - 1) / 2, sum);
        sum = receive_from((rank - 1) / 2);
    }
    for (const int child : children) {
        if (context.is_peer(child)) send_to(child, sum);
    }
    return sum;
}

}  // namespace

std::size_t drain_user_messages(EngineContext& context, Receiver& receiver) {
    Progress& progress = *context.progress;
    std::size_t discarded_count = 0;
    Operation* discarding_receive = nullptr;
    const auto poll = [&] {
        context.headerless.sender_table.poll_replies();
        if (discarding_receive != nullptr) {
            if (!progress.advance(*discarding_receive)) return;
            ++discarded_count;
            progress.release(*discarding_receive);
        }
        discarding_receive = &receiver.start_discarding_receive();
    };
    // No rank starts new sends, so a global sum of zero means that every message has been received completely.
    const auto count_outstanding = [&] {
        poll();
        const std::size_t idle_count = discarding_receive->stage == Stage::awaiting_header ? 1 : 0;
        return context.headerless.message_balance +
               static_cast<std::int64_t>(progress.count_pending(context.engine) - idle_count);
    };
    while (allreduce_sum(context, count_outstanding(), poll) != 0) progress.step();
    const OperationHandle cancel_on_return(*discarding_receive);
    return discarded_count;
}

void drain_control_messages(EngineContext& context, std::int64_t initial_balance) {
    Transport& transport = *context.transport;
    SenderElisionTable& table = context.headerless.sender_table;
    std::int64_t balance = initial_balance;
    const auto post_receive = [&] {
        return transport.start_receive({any_source, definition_tag, Channel::control}, context.blocking_header);
    };
    Transport::Handle handle = post_receive();
    const auto poll = [&] {
        for (; transport.test_receive(handle); handle = post_receive()) --balance;
        table.poll_replies();
    };
    while (allreduce_sum(context, balance - table.received_reply_count(), poll) != 0) poll();
    transport.cancel_receive(handle);
}

}  // namespace mpisafe::typed::detail
