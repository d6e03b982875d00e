#include "safety/layer/receives/overrun_guard.hpp"

#include "safety/layer/progress/blocking_wait.hpp"
#include "safety/layer/receives/posted_receive.hpp"

namespace mpisafe {
namespace {

// Lowering the limits costs the next long message a handshake, so it must be rare when long and short messages
// alternate.
constexpr unsigned lowering_interval = 64;

void update_maximum(std::atomic<std::uint64_t>& maximum, std::uint64_t value) {
    for (std::uint64_t seen = maximum; seen < value && !maximum.compare_exchange_weak(seen, value);) {
    }
}

}  // namespace

OverrunGuard::OverrunGuard() : own_(shared_memory_segment->control_block(process->rank)) {}

[[gnu::noinline]] void OverrunGuard::announce_long_message(RankControlBlock& control_block, std::uint64_t bytes) {
    ++control_block.long_messages_sent;
    if (control_block.max_admitted_bytes >= bytes) return;
    update_maximum(control_block.max_expected_bytes, bytes);
    wait_with_timeout(peer_timeout, [&] {
        const std::uint64_t published_capacity = control_block.published_capacity;
        return published_capacity == 0 || published_capacity > bytes;
    });
    update_maximum(control_block.max_admitted_bytes, bytes);
}

[[gnu::noinline]] bool OverrunGuard::compute_needs_probe(Communicator& communicator, int source, int tag,
                                                         std::uint64_t capacity) {
    if (!is_on_host(communicator, source)) {
        if (source == MPI_ANY_SOURCE) return true;
        Peer& peer = communicator.peer(source);
        peer.read_all();
        return peer.received.longest(communicator.id, unless_wildcard(tag)) > capacity;
    }
    if (own_->max_expected_bytes <= capacity) return false;
    if (++probes_ % lowering_interval == 0) try_lower_limits();
    return true;
}

[[gnu::noinline]] void OverrunGuard::try_lower_limits() {
    if (own_->long_messages_sent != long_messages_matched_) return;
    const std::uint64_t admitted_bytes = own_->max_admitted_bytes.exchange(0);
    const std::uint64_t expected = own_->max_expected_bytes.exchange(0);
    // A sender increments long_messages_sent before it reads the limits, so either that shows here or it reads the
    // zeros.
    if (own_->long_messages_sent == long_messages_matched_) return;
    update_maximum(own_->max_expected_bytes, expected);
    update_maximum(own_->max_admitted_bytes, admitted_bytes);
}

}  // namespace mpisafe
