// The fast path that checks a completed receive: it needs neither ReceiveMatcher nor a finding.
#pragma once

#include "safety/layer/receives/overrun_guard.hpp"
#include "safety/layer/receives/receive_matcher.hpp"
#include "safety/layer/validation/p2p_arguments.hpp"

namespace mpisafe {

bool try_match_after_reading(Communicator& communicator, const Datatype& type, std::uint64_t count,
                             const MPI_Status& status, const CallSite& site);

inline void count_checked_receive(const Peer& peer, std::uint64_t bytes) {
    overrun_guard->after_match(peer, bytes);
    ++process->checked;
}

// For a receive that is not in ReceiveMatcher and has completed without error. If its message is the next of its match
// key and has the right signature, consumes that signature and returns true. Otherwise the caller must use the general
// path.
inline bool try_match_fast(Communicator& communicator, const Datatype& type, std::uint64_t count,
                           const MPI_Status& status, const CallSite& site) {
    const std::uint64_t bytes = get_received_bytes(status);
    // Some libraries report a truncation only through the length.
    if (bytes > type.bytes * count) [[unlikely]]
        return false;
    Peer* peer = communicator.find_peer(status.MPI_SOURCE);
    if (peer != nullptr && receive_matcher->empty() && peer->channel.is_up_to_date() &&
        !peer->has_unresolved_receives &&
        peer->received.try_consume({communicator.id, status.MPI_TAG}, type.node_key, bytes)) [[likely]] {
        count_checked_receive(*peer, bytes);
        return true;
    }
    return try_match_after_reading(communicator, type, count, status, site);
}

}  // namespace mpisafe
