// Drains a communicator before it closes, so that no sender blocks forever and no message reaches a later communicator.
// Termination is detected by counting: the ranks repeat a global sum of messages sent minus received until it is zero.
#pragma once

#include "safety/typed/engine/receiver.hpp"

namespace mpisafe::typed::detail {

// Collective. Discards the messages to this rank that were never received, and returns their number.
std::size_t drain_user_messages(EngineContext& context, Receiver& receiver);

// Collective. Discards late handshake replies, and definitions whose message was corrupt or was never sent.
// `initial_balance` is the number of replies and definitions sent, minus the number of definitions received.
void drain_control_messages(EngineContext& context, std::int64_t initial_balance);

}  // namespace mpisafe::typed::detail
