// Gives each receive the signature of its message, in whatever order the message and its signature update arrive.
//
// An update that travels over MPI can arrive after its message. So while updates may be in flight:
// - A receive that matches the inferred signature is accepted and logged. If a late update shows that the message
//   belonged to a later run, the logged receive is checked again.
// - Any other receive is deferred until its update arrives, or a flush acknowledgment proves that none will.
// Used under the Lock.
#pragma once

#include <array>
#include <boost/circular_buffer.hpp>
#include <deque>
#include <map>
#include <optional>
#include <unordered_map>

#include "safety/layer/receives/posted_receive.hpp"
#include "safety/layer/transport/peers.hpp"

namespace mpisafe {

// Shared with the receive's PostedReceive until its call returns.
struct DeferredCheck {
    Receipt receipt;
    std::uint64_t flush_number = 0;  // of the first flush request that follows the message
    bool is_repeat = false;          // the receive was accepted once, with a signature that proved wrong
    std::optional<SentSignature> sent{};
};

class ReceiveVerifier {
public:
    // Call in the order of the match key's messages. Sets `posted.sent`, or else `posted.deferred_check`.
    void assign_signature(PostedReceive& posted);

    // For a receive with a deferred check. Returns true if `posted.sent` is now set; otherwise the receive is checked
    // later. With `may_wait`, waits up to peer_timeout for the sender, and releases the Lock meanwhile.
    bool await_signature(PostedReceive& posted, bool may_wait);

    // Call after consuming a signature from a peer whose channel may have a packet in flight.
    void log_unconfirmed(const Receipt& receipt);

    // Checks the deferred receives whose signatures have arrived.
    void resolve_all() {
        if (!peers->with_unresolved_receives.empty()) [[unlikely]]
            resolve_each_peer(false);
    }
    // In MPI_Finalize. Without `has_all_updates`, the receives that remain count as unchecked.
    void finish(bool has_all_updates);

private:
    // Past any of these limits, a late update ends the checking of its sender.
    static constexpr std::size_t log_capacity = 1024;
    static constexpr std::size_t max_log_age = 32;  // in freed handles, since an entry keeps its objects in memory
    static constexpr std::size_t max_deferred_count = 1 << 16;

    using CheckQueue = std::deque<std::shared_ptr<DeferredCheck>>;
    struct PeerState {
        std::map<std::pair<std::uint64_t, std::int64_t>, CheckQueue> queues;  // by communicator and tag
        std::size_t deferred_count = 0;
        std::uint64_t resolved_read_count = UINT64_MAX;  // of the channel, when the queues were last resolved
        std::uint64_t last_flush_number = 0;
        bool has_timed_out = false;

        CheckQueue& get_queue(MatchKey match_key) { return queues[{match_key.communicator, match_key.tag}]; }
    };
    // Run-length encodes the equal receives of one match key.
    struct LogEntry {
        Receipt receipt;
        std::uint64_t count;
        std::uint64_t generation;  // handle_generation when it was logged
    };

    std::optional<SentSignature> try_take(Peer& peer, SignatureDecoder::Run* run, const Receipt& receipt,
                                          bool has_proof, bool is_repeat);
    void defer(Peer& peer, PostedReceive& posted);
    bool requeue(Peer& peer, PeerState& state, const SignatureDecoder::Excess& excess);
    void resolve_queue(Peer& peer, PeerState& state, CheckQueue& queue, bool has_all_updates);
    void resolve(Peer& peer, bool has_all_updates);
    void resolve_each_peer(bool has_all_updates);

    std::unordered_map<const Peer*, PeerState> states_;
    boost::circular_buffer<LogEntry> log_;
    std::uint64_t logged_count_ = 0;
    std::array<std::uint64_t, 64> latest_entry_numbers_{};  // by a hash of the match key; the first entry has number 1
};

inline Global<ReceiveVerifier> receive_verifier;

}  // namespace mpisafe
