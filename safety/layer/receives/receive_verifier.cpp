#include "safety/layer/receives/receive_verifier.hpp"

#include <algorithm>

#include "safety/layer/progress/blocking_wait.hpp"
#include "safety/layer/receives/overrun_guard.hpp"
#include "safety/layer/receives/signature_check.hpp"
#include "safety/layer/runtime/interposition.hpp"

namespace mpisafe {
namespace {

bool is_same_receive(const Receipt& one, const Receipt& other) {
    return one.communicator == other.communicator && one.envelope == other.envelope &&
           one.expected.unit == other.expected.unit && one.expected.count == other.expected.count &&
           one.bytes == other.bytes && one.length_known == other.length_known &&
           one.site.return_address == other.site.return_address;
}

}  // namespace

void ReceiveVerifier::assign_signature(PostedReceive& posted) {
    Peer& peer = posted.get_sender();
    SignatureDecoder::Run* run = peer.next_run(posted.get_match_key());
    if (!peer.has_unresolved_receives) [[likely]] {
        if (auto sent = try_take(peer, run, posted, peer.channel.has_no_packet_in_flight(), false)) [[likely]] {
            posted.sent = std::move(*sent);
            return;
        }
    }
    defer(peer, posted);
}

// `has_proof` says that every update written before the message has been applied.
std::optional<SentSignature> ReceiveVerifier::try_take(Peer& peer, SignatureDecoder::Run* run, const Receipt& receipt,
                                                       bool has_proof, bool is_repeat) {
    if (run == nullptr) return has_proof || peer.received.abandoned() ? std::optional(SentSignature{}) : std::nullopt;
    SentSignature sent{run->signature, has_proof || run->is_next_announced()};
    if (!sent.is_proven && needs_proof(receipt, sent.signature)) return std::nullopt;
    peer.received.take(*run);
    if (!has_proof && receipt.expected.unit) log_unconfirmed(receipt);
    if (!is_repeat) overrun_guard->after_match(peer, sent.signature.bytes());
    return sent;
}

[[gnu::noinline]] void ReceiveVerifier::defer(Peer& peer, PostedReceive& posted) {
    peers->mark_unresolved(peer);
    PeerState& state = states_[&peer];
    posted.deferred_check = std::make_shared<DeferredCheck>(DeferredCheck{posted, peer.flush_request_count + 1});
    CheckQueue& queue = state.get_queue(posted.get_match_key());
    queue.push_back(posted.deferred_check);
    if (++state.deferred_count > max_deferred_count) peer.disable_signature_checks();
    state.last_flush_number = peer.flush_request_count + 1;
    if (!peer.received.has_excess()) resolve_queue(peer, state, queue, false);
    resolve(peer, false);
}

[[gnu::noinline]] bool ReceiveVerifier::await_signature(PostedReceive& posted, bool may_wait) {
    const std::shared_ptr<DeferredCheck> check = std::move(posted.deferred_check);
    Peer& peer = posted.get_sender();
    check->receipt = posted;
    if (resolve(peer, false); !check->sent) {
        // The receipt may now have a length or a datatype that it lacked when it was deferred.
        PeerState& state = states_[&peer];
        resolve_queue(peer, state, state.get_queue(posted.get_match_key()), false);
    }
    const auto try_resolve = [&] {
        resolve(peer, false);
        return check->sent.has_value();
    };
    // The receive's own call should return the error, so it waits. After one timeout, later receives do not.
    if (!try_resolve() && may_wait && !states_[&peer].has_timed_out) {
        const Unlock unlock;
        wait_with_timeout(peer_timeout, [&] {
            peers->progress_control_messages();
            return try_resolve();
        });
    }
    if (check->sent) {
        posted.sent = *check->sent;
    } else if (may_wait) {
        states_[&peer].has_timed_out = true;
    }
    return check->sent.has_value();
}

[[gnu::noinline]] void ReceiveVerifier::log_unconfirmed(const Receipt& receipt) {
    const std::uint64_t hash =
        receipt.communicator->id + receipt.envelope.source * std::uint64_t{7} + receipt.envelope.tag;
    std::uint64_t& latest = latest_entry_numbers_[hash % latest_entry_numbers_.size()];
    if (const std::uint64_t age = logged_count_ - latest; age < log_.size()) {
        LogEntry& entry = log_[log_.size() - 1 - age];
        if (is_same_receive(entry.receipt, receipt)) return static_cast<void>(++entry.count);
    }
    if (log_.capacity() == 0) log_.set_capacity(log_capacity);
    const std::uint64_t generation = handle_generation.load(std::memory_order_relaxed);
    while (!log_.empty() && generation - log_.front().generation > max_log_age) log_.pop_front();
    log_.push_back({receipt, 1, generation});
    latest = ++logged_count_;
}

// Moves the receives of an excess from the log to the front of their queue. False if the log lacks some.
bool ReceiveVerifier::requeue(Peer& peer, PeerState& state, const SignatureDecoder::Excess& excess) {
    std::uint64_t missing_count = excess.count;
    for (auto entry = log_.rbegin(); entry != log_.rend() && missing_count != 0; ++entry) {
        if (entry->receipt.get_match_key() != excess.match_key || &entry->receipt.get_sender() != &peer) continue;
        for (; entry->count != 0 && missing_count != 0; --entry->count, --missing_count) {
            state.last_flush_number = peer.flush_request_count + 1;
            state.get_queue(excess.match_key)
                .push_front(
                    std::make_shared<DeferredCheck>(DeferredCheck{entry->receipt, state.last_flush_number, true}));
            if (++state.deferred_count > 16 * max_deferred_count) return false;
        }
    }
    return missing_count == 0;
}

void ReceiveVerifier::resolve_queue(Peer& peer, PeerState& state, CheckQueue& queue, bool has_all_updates) {
    for (; !queue.empty(); queue.pop_front(), --state.deferred_count) {
        DeferredCheck& check = *queue.front();
        const bool has_proof = has_all_updates || check.flush_number <= peer.flush_ack_count;
        check.sent = try_take(peer, peer.received.next(check.receipt.get_match_key()), check.receipt, has_proof,
                              check.is_repeat);
        if (!check.sent) return;
        if (queue.front().use_count() > 1) continue;  // the receive's own call checks it
        if (check.is_repeat) --process->checked;
        check_signature_late(check.receipt, *check.sent);
    }
}

[[gnu::noinline]] void ReceiveVerifier::resolve(Peer& peer, bool has_all_updates) {
    if (!peer.has_unresolved_receives) return;
    peer.read_all();
    has_all_updates = has_all_updates || peer.channel.has_no_packet_in_flight();
    PeerState& state = states_[&peer];
    for (const SignatureDecoder::Excess& excess : peer.received.take_excesses()) {
        // A message that its sender's layer has not seen causes an excess too.
        static const bool may_bypass = may_bypass_sends();
        if (may_bypass || !requeue(peer, state, excess)) peer.disable_signature_checks();
    }
    const bool has_read =
        std::exchange(state.resolved_read_count, peer.channel.get_read_count()) != peer.channel.get_read_count();
    if (has_read || has_all_updates || peer.received.abandoned()) {
        for (auto queue = state.queues.begin(); queue != state.queues.end();) {
            resolve_queue(peer, state, queue->second, has_all_updates);
            queue = queue->second.empty() ? state.queues.erase(queue) : std::next(queue);
        }
    }
    if (state.deferred_count == 0) {
        states_.erase(&peer);
        peer.has_unresolved_receives = false;
        std::erase(peers->with_unresolved_receives, &peer);
    } else if (peer.flush_ack_count == peer.flush_request_count && state.last_flush_number > peer.flush_request_count) {
        peer.request_flush();
    }
}

[[gnu::noinline]] void ReceiveVerifier::resolve_each_peer(bool has_all_updates) {
    for (Peer* peer : std::vector(peers->with_unresolved_receives)) resolve(*peer, has_all_updates);
}

void ReceiveVerifier::finish(bool has_all_updates) {
    resolve_each_peer(has_all_updates);
    for (const auto& [peer, state] : std::exchange(states_, {})) process->unchecked += state.deferred_count;
}

}  // namespace mpisafe
