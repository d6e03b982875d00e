// Open MPI writes a long message into the receive buffer without checking the buffer's length. Probing first prevents
// that, but slows a short message by 14%, so this class decides when a probe is needed.
//
// On one host, the sender of a long message raises the receiver's `max_expected_bytes`, and a receive with a smaller
// buffer probes first. A blocking receive that is already posted is cancelled, and the sender delays its message until
// then. The receiver lowers the limit again once all long messages have arrived.
#pragma once

#include <mpi.h>

#include "safety/layer/mpi/quirks.hpp"
#include "safety/layer/objects/communicators.hpp"
#include "safety/layer/transport/peers.hpp"

namespace mpisafe {

class OverrunGuard {
public:
    OverrunGuard();

    void before_send(const Peer& peer, std::uint64_t bytes) {
        if (is_long(peer, bytes)) announce_long_message(*peer.control_block, bytes);
    }
    void after_failed_send(const Peer& peer, std::uint64_t bytes) {
        if (is_long(peer, bytes)) --peer.control_block->long_messages_sent;
    }
    void after_match(const Peer& peer, std::uint64_t bytes) {
        if (is_long(peer, bytes)) ++long_messages_matched_;
    }

    // True if no message sent so far can exceed `capacity`. If false, call needs_probe().
    bool is_overrun_impossible(std::uint64_t capacity) const {
        return !truncation_overruns_buffer ||
               (shared_memory_segment->holds_whole_world() && own_->max_expected_bytes <= capacity);
    }
    bool needs_probe(Communicator& communicator, int source, int tag, std::uint64_t capacity) {
        return !is_overrun_impossible(capacity) && compute_needs_probe(communicator, source, tag, capacity);
    }

    // Tells senders the `capacity` of a blocking receive. Call under the Lock. If it returns true, the receive may stay
    // posted until must_cancel() returns true or clear_capacity() is called.
    bool publish_capacity(Communicator& communicator, int source, int tag, std::uint64_t capacity) {
        if (!truncation_overruns_buffer) return true;
        if (!is_on_host(communicator, source)) return false;
        own_->published_capacity = capacity + 1;
        if (!needs_probe(communicator, source, tag, capacity)) [[likely]]
            return true;
        clear_capacity();
        return false;
    }
    bool must_cancel(std::uint64_t capacity) const {
        return truncation_overruns_buffer && own_->max_expected_bytes > capacity;
    }
    void clear_capacity() {
        if (truncation_overruns_buffer) own_->published_capacity.store(0, std::memory_order_release);
    }

    // Open MPI's eager limit is lower within one process.
    static constexpr std::uint64_t self_eager_limit_bytes = 900;
    bool is_long(const Peer& peer, std::uint64_t bytes) const {
        return truncation_overruns_buffer && bytes > self_eager_limit_bytes && peer.control_block != nullptr &&
               (bytes > eager_limit_bytes || peer.control_block == own_);
    }

private:
    static bool is_on_host(Communicator& communicator, int source) {
        return shared_memory_segment->holds_whole_world() ||
               (source != MPI_ANY_SOURCE && communicator.peer(source).control_block != nullptr);
    }

    bool compute_needs_probe(Communicator& communicator, int source, int tag, std::uint64_t capacity);
    static void announce_long_message(RankControlBlock& control_block, std::uint64_t bytes);
    void try_lower_limits();

    RankControlBlock* own_;
    std::uint64_t long_messages_matched_ = 0;
    unsigned probes_ = 0;
};

inline Global<OverrunGuard> overrun_guard;

}  // namespace mpisafe
