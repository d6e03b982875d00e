#include "safety/layer/receives/receive_matcher.hpp"

#include <algorithm>

#include "safety/layer/progress/blocking_wait.hpp"
#include "safety/layer/receives/receive_request.hpp"
#include "safety/layer/receives/receive_verifier.hpp"
#include "safety/layer/receives/signature_check.hpp"

namespace mpisafe {
namespace {

// Whether the receive is correct for every outstanding signature of its match key.
bool matches_every_candidate(const PostedReceive& posted) {
    constexpr std::size_t max_candidate_count = 64;
    Peer& peer = posted.communicator->peer(posted.envelope.source);
    peer.read_all();
    const auto runs = peer.received.outstanding({posted.communicator->id, posted.envelope.tag}, max_candidate_count);
    return posted.length_known && posted.bytes <= posted.expected.bytes() && runs &&
           std::ranges::all_of(*runs, [&](const SignatureDecoder::Run* run) {
               return !posted.has_length_of(run->signature) ||
                      match_signatures(run->signature, posted.expected) == TypeMatch::exact;
           });
}

}  // namespace

[[gnu::noinline]] PostedReceive* ReceiveMatcher::find_earlier_matching_receive(const Communicator& communicator,
                                                                               Envelope envelope,
                                                                               std::uint64_t before) {
    PostedReceive* earliest = nullptr;
    for (unsigned wildcards = 0; wildcards < communicator.posted_receive_counts.size(); ++wildcards) {
        if (communicator.posted_receive_counts[wildcards] == 0) continue;
        const Envelope pattern = envelope.with(wildcards);
        for (PostedReceive& other : unmatched_[compute_hash(communicator, pattern)]) {
            if (other.order >= before) break;
            if (other.pattern != pattern || other.communicator != &communicator) continue;
            earliest = &other;
            before = other.order;
            break;
        }
    }
    return earliest;
}

// Assigns signatures to the earlier receives of the same match key, then to `posted`. Returns null on success, or else
// an earlier receive whose message is not known yet.
PostedReceive* ReceiveMatcher::match_in_order(PostedReceive& posted) {
    if (!posted.is_linked()) return nullptr;
    // An earlier receive has matched some message, or it would have taken the message of `posted`.
    while (PostedReceive* earlier =
               find_earlier_matching_receive(*posted.communicator, posted.envelope, posted.order)) {
        if (earlier->state == PostedReceive::State::waiting &&
            (earlier->pattern.wildcards() != 0 || earlier->may_be_cancelled)) {
            if (!earlier->owner->peek()) return earlier;
        }
        if (earlier->state == PostedReceive::State::no_message) {
            remove_posted(*earlier);
        } else if (earlier->state == PostedReceive::State::waiting || earlier->envelope == posted.envelope) {
            pair(*earlier, posted.envelope);
        } else {
            index_by_envelope(*earlier);
        }
    }
    pair(posted, posted.envelope);
    return nullptr;
}

void ReceiveMatcher::pair(PostedReceive& posted, Envelope envelope) {
    remove_posted(posted);
    posted.envelope = envelope;
    receive_verifier->assign_signature(posted);
}

void ReceiveMatcher::index_by_envelope(PostedReceive& posted) {
    remove_posted(posted);
    posted.pattern = posted.envelope;
    unmatched_.insert(posted, compute_hash(*posted.communicator, posted.pattern),
                      [&](const PostedReceive& other) { return other.order > posted.order; });
    ++posted.communicator->posted_receive_counts[0];
}

// `unfinished` may depend on a sender that is busy outside MPI. So this waits for it only if the result of the check
// depends on it, and then at most peer_timeout. Returns false if the check was deferred.
[[gnu::noinline]] bool ReceiveMatcher::match_or_defer(PostedReceive& posted, PostedReceive& unfinished) {
    if (!matches_every_candidate(posted) && !unfinished.has_caused_timeout) {
        {
            const Unlock unlock;  // the incomplete receive may be another thread's
            wait_with_timeout(peer_timeout, [&] {
                mpi_control_transport->progress();
                return match_in_order(posted) == nullptr;
            });
        }
        PostedReceive* blocker = match_in_order(posted);
        if (blocker == nullptr) return true;
        blocker->has_caused_timeout = true;
    }
    defer(posted);
    return false;
}

void ReceiveMatcher::defer(PostedReceive& posted) {
    remove_posted(posted);
    index_by_envelope(deferred_.emplace_back(posted));
}

int ReceiveMatcher::match_and_check(CallContext& call, PostedReceive& posted) {
    int error = MPI_SUCCESS;
    if (posted.state == PostedReceive::State::no_message) [[unlikely]] {
        remove_posted(posted);
    } else if (PostedReceive* unfinished = match_in_order(posted);
               unfinished == nullptr || match_or_defer(posted, *unfinished)) {
        if (!posted.deferred_check || receive_verifier->await_signature(posted, true))
            error = check_signature(call, posted, posted.sent);
    }
    if (!deferred_.empty()) [[unlikely]]
        retry_deferred();
    return error;
}

[[gnu::noinline]] void ReceiveMatcher::retry_deferred() {
    for (; !deferred_.empty(); deferred_.pop_front()) {
        PostedReceive& posted = deferred_.front();
        if (match_in_order(posted) != nullptr) return;
        if (!posted.deferred_check || receive_verifier->await_signature(posted, false))
            check_signature_late(posted, posted.sent);
    }
}

}  // namespace mpisafe
