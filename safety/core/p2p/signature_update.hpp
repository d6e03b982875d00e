// Defines the updates by which a sender tells a receiver each message's signature, without changing the messages.
//
// The k-th message matched on a MatchKey has the k-th signature sent on it, so the sequence is run-length encoded. The
// sender opens a run of equal messages in the key's slot, and sends the run's length when it opens the next run in that
// slot. If the updates themselves repeat, it sends that periodic pattern once, and later its message count. A message
// belongs to the pattern only if its key has no open run, and opening a run ends the pattern.
#pragma once

#include "safety/core/p2p/match_key.hpp"

namespace mpisafe {

struct SignatureUpdate {
    enum class Kind : std::uint8_t { run, end_of_run, step, last_step, end_of_pattern };

    Kind kind = Kind::run;
    bool may_fail = false;   // the library may reject the run's first message; a later update then retracts it
    std::uint32_t unit = 0;  // an index into the nodes described to this peer
    MatchKey match_key;
    std::uint64_t count = 0;
    std::uint64_t ended_after = 0;  // the message count of the run or pattern that this update ends
    std::int64_t stride = 0;        // of a step's tag

    // True if the preceding run was opened for a message that the library then rejected.
    bool retracts() const { return kind == Kind::end_of_run && ended_after == 0; }
};

// Both sides clear their tables of described nodes at this size, which bounds memory for any number of datatypes.
inline constexpr std::size_t max_described_node_count = 256;

}  // namespace mpisafe
