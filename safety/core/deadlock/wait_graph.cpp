// Implements the traversal of the wait-for graph and formats the deadlock finding.
#include "safety/core/deadlock/wait_graph.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "safety/core/collectives/rank_argument_report.hpp"

namespace mpisafe {

std::optional<int> WaitGraph::next() const {
    return is_abandoned_ || unqueried_ranks_.empty() ? std::nullopt : std::optional(unqueried_ranks_.back());
}

void WaitGraph::add(int rank, const WaitState& wait_state) {
    if (!unqueried_ranks_.empty()) unqueried_ranks_.pop_back();
    // Stop at a rank of higher priority, whose own search finds any deadlock reachable from it. Hashed priorities bound
    // all ranks' searches at O(P log P) queries in total, and select one rank to report.
    const bool has_higher_priority = !wait_state.finalizing && mix(3, rank) > mix(3, initiator_rank_);
    // If every rank waits for any other rank, the edge count is quadratic in the job size.
    constexpr std::size_t max_edges = 1 << 24;
    edge_count_ += wait_state.behind.size();
    is_abandoned_ = is_abandoned_ || has_higher_priority || edge_count_ > max_edges || !wait_state.stuck ||
                    expected_waits_.emplace(rank, wait_state.wait).first->second != wait_state.wait;
    for (const auto& [other, wait] : wait_state.behind) {
        const auto [entry, is_new] = expected_waits_.emplace(other, wait);
        if (is_new) unqueried_ranks_.push_back(other);
        is_abandoned_ = is_abandoned_ || entry->second != wait;
    }
    WaitState& stored = wait_states_[rank] = wait_state;
    stored.behind.clear();
    stored.behind.shrink_to_fit();
}

bool WaitGraph::proves_deadlock() const {
    std::set<std::uint64_t> followed;
    std::set<std::uint64_t> incomplete;
    for (const auto& [rank, wait_state] : wait_states_) {
        followed.insert(wait_state.following_collectives.begin(), wait_state.following_collectives.end());
        incomplete.insert(wait_state.incomplete_collectives.begin(), wait_state.incomplete_collectives.end());
    }
    return !is_abandoned_ && unqueried_ranks_.empty() && std::ranges::includes(incomplete, followed);
}

bool WaitGraph::any(bool WaitState::*property) const {
    return std::ranges::any_of(wait_states_, [&](const auto& entry) { return entry.second.*property; });
}

Check WaitGraph::get_check() const {
    if (!any(&WaitState::for_collective)) return Check::deadlock;
    return any(&WaitState::for_message) ? Check::collective_deadlock : Check::collective_order;
}

std::string WaitGraph::describe() const {
    std::vector<int> ranks;
    std::string lines;
    std::size_t undescribed_count = 0;
    for (const auto& [rank, wait_state] : wait_states_) {
        if (!wait_state.finalizing) ranks.push_back(rank);
        if (wait_state.words.empty()) ++undescribed_count;
        if (!wait_state.words.empty()) lines += fmt::format("\nrank {} {}", rank, wait_state.words);
    }
    if (undescribed_count != 0) lines += fmt::format("\nand {} more", undescribed_count);
    if (any(&WaitState::for_collective))
        lines += "\nany collective may synchronise its ranks, and under the layer each does";
    return fmt::format("{} can never go on{}", format_ranks(ranks), lines);
}

}  // namespace mpisafe
