// Reconstructs MPI's matching order, so that each receive is checked against the signature of its own message. Receives
// match in the order posted but complete in any order. So before a receive is checked, each earlier receive that could
// have taken a message of the same match key is assigned its signature.
#pragma once

#include <list>

#include "safety/layer/receives/posted_receive.hpp"
#include "safety/layer/runtime/call_context.hpp"

namespace mpisafe {

class ReceiveMatcher {
public:
    // Call in the order in which the receives were posted to the library.
    void post(PostedReceive& posted, Envelope pattern, MPI_Request request) {
        posted.pattern = pattern;
        posted.request = request;
        posted.order = ++last_order_;
        unmatched_.append(posted, compute_hash(*posted.communicator, pattern));
        ++posted.communicator->posted_receive_counts[pattern.wildcards()];
    }

    void remove_posted(PostedReceive& posted) {
        if (!posted.is_linked()) return;
        unmatched_.erase(posted);
        --posted.communicator->posted_receive_counts[posted.pattern.wildcards()];
    }

    bool empty() const { return unmatched_.empty(); }

    // Whether a receive posted here could have taken a message with this envelope.
    bool has_earlier_matching_receive(const Communicator& communicator, Envelope envelope) {
        return !empty() && find_earlier_matching_receive(communicator, envelope, UINT64_MAX) != nullptr;
    }

    // Checks a receive whose status has been recorded, and returns the error class of any finding. May release the
    // Lock.
    int match_and_check(CallContext& call, PostedReceive& posted);

    // Checks the receives that were deferred behind an incomplete wildcard receive.
    void retry_deferred();

private:
    static std::uint32_t compute_hash(const Communicator& communicator, Envelope envelope) {
        return fibonacci_hash(communicator.id + (std::uint64_t{static_cast<unsigned>(envelope.source)} << 20) +
                              envelope.tag);
    }

    PostedReceive* find_earlier_matching_receive(const Communicator& communicator, Envelope envelope,
                                                 std::uint64_t before);
    PostedReceive* match_in_order(PostedReceive& posted);
    void pair(PostedReceive& posted, Envelope envelope);
    void index_by_envelope(PostedReceive& posted);
    bool match_or_defer(PostedReceive& posted, PostedReceive& unfinished);
    void defer(PostedReceive& posted);

    IntrusiveHashIndex<PostedReceive> unmatched_;
    std::uint64_t last_order_ = 0;
    std::list<PostedReceive> deferred_;
};

inline Global<ReceiveMatcher> receive_matcher;

}  // namespace mpisafe
