// Proves a deadlock from a wait-for graph, built from the state that each waiting rank reports.
//
// A rank is blocked if its wait cannot end before certain waits of other ranks end. If every rank reachable through
// those edges is blocked too, no wait can end first.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "safety/core/config/checks.hpp"

namespace mpisafe {

struct WaitState {
    std::uint64_t wait = 0;  // a sequence number, local to the rank
    bool stuck = false;
    bool finalizing = false;
    bool for_message = false, for_collective = false;
    std::vector<std::pair<int, std::uint64_t>> behind;  // wait-for edges: (rank, wait)
    // A rank in a collective depends either on a member that has not entered it (incomplete) or on a member that also
    // waits in it (following). A cycle of only following edges is no deadlock: that collective is about to complete.
    std::vector<std::uint64_t> following_collectives, incomplete_collectives;
    std::string words;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(wait, stuck, finalizing, for_message, for_collective, behind, following_collectives,
                incomplete_collectives, words);
    }
};

class WaitGraph {
public:
    WaitGraph(int rank, const WaitState& own) : initiator_rank_(rank) { add(rank, own); }

    // Returns the next rank to query, if any.
    std::optional<int> next() const;
    void add(int rank, const WaitState& wait_state);

    // Call once next() returns nothing.
    bool proves_deadlock() const;
    bool has_same_waits(const WaitGraph& other) const { return expected_waits_ == other.expected_waits_; }

    // Bounds the length of a finding at any job size.
    static constexpr std::size_t max_described_count = 16;
    std::size_t size() const { return wait_states_.size(); }
    Check get_check() const;
    std::string describe() const;

private:
    bool any(bool WaitState::*property) const;

    int initiator_rank_;
    bool is_abandoned_ = false;
    std::size_t edge_count_ = 0;
    std::map<int, std::uint64_t> expected_waits_;
    std::vector<int> unqueried_ranks_;
    std::map<int, WaitState> wait_states_;
};

}  // namespace mpisafe
