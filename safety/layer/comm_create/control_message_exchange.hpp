// Exchanges control messages between ranks that create a communicator without a common collective. Use without the
// Lock.
#pragma once

#include <optional>
#include <vector>

#include "safety/core/support/serialization.hpp"
#include "safety/layer/progress/blocking_wait.hpp"
#include "safety/layer/transport/peers.hpp"

namespace mpisafe {

class ControlMessageExchange {
public:
    // With threads, `tag` distinguishes concurrent calls and is part of the key. Without threads, a differing `tag` is
    // a usage error, which can be detected only if the messages still match.
    ControlMessageExchange(const CallSite& site, Communicator& communicator, int tag)
        : site_(site),
          communicator_(communicator),
          key_(mix(mix(communicator.id, hash_string(site.function)), communicator.may_have_threads ? tag : -1)) {}

    template <class Message>
    void send(int rank, const Message& message) const {
        const Lock lock;
        communicator_.peer(rank).send_control_message(mix(key_, process->rank), wire::encode(message));
    }

    template <class Message>
    Message receive(int rank) const {
        std::optional<ControlMessage> control_message;
        wait_until([&] { return (control_message = take_message(rank)).has_value(); },
                   [&](std::vector<WaitCondition>& conditions) {
                       conditions.push_back(WaitCondition::control_message(communicator_, rank, site_));
                   });
        return wire::decode<Message>(control_message->text);
    }

    // Discards one message from `rank`. Returns false if none arrives within peer_timeout.
    bool try_receive_from(int rank) const {
        return wait_with_timeout(peer_timeout, [&] { return take_message(rank).has_value(); });
    }

private:
    std::optional<ControlMessage> take_message(int rank) const {
        peers->progress_control_messages();
        return peers->take_control_message(mix(key_, communicator_.peer(rank).rank));
    }

    CallSite site_;
    Communicator& communicator_;
    std::uint64_t key_;
};

}  // namespace mpisafe
