// Builds the process-to-rank index and implements the set operations on it.
#include "safety/core/groups/group_index.hpp"

#include <algorithm>
#include <bit>

namespace mpisafe {
namespace {

// The maximum number of slots per member in a direct index.
constexpr std::size_t max_slots_per_member = 8;

// Has no early exit, so that the loop is vectorized.
bool are_all_below(std::span<const int> ranks, int size) {
    unsigned outside = 0;
    for (const int rank : ranks) outside |= static_cast<unsigned>(rank) >= static_cast<unsigned>(size) ? 1U : 0U;
    return outside == 0;
}

std::vector<int> filter_ranks(const GroupIndex& first, const GroupIndex& second, bool present) {
    std::vector<int> ranks(first.size());
    ranks.resize(second.search([&](auto get_rank) {
        std::size_t kept_count = 0;
        int rank = 0;
        // Branchless, because the branch would be unpredictable for shuffled groups.
        for (const int process : first.processes()) {
            ranks[kept_count] = rank++;
            kept_count += (get_rank(process) != GroupIndex::absent) == present ? 1 : 0;
        }
        return kept_count;
    }));
    return ranks;
}

}  // namespace

void GroupIndex::build_index() const {
    int lowest = processes_.empty() ? 0 : processes_.front();
    int highest = lowest;
    std::uint32_t sum = 0;
    for (const int process : processes_) {
        lowest = std::min(lowest, process);
        highest = std::max(highest, process);
        sum += process;
    }
    const std::size_t span = static_cast<std::size_t>(highest - lowest) + 1;
    const bool direct = span <= max_slots_per_member * (processes_.size() + 1);
    lowest_ = lowest;
    slots_.assign(direct ? span : std::bit_ceil(4 * processes_.size()), absent);
    bool has_duplicates = false;
    int rank = 0;
    for (const int process : processes_) {
        int& slot = slots_[direct ? process - lowest : get_slot(process)];
        has_duplicates |= slot != absent;
        slot = rank++;
    }
    if (!has_duplicates) sketch_ = {sketch_.bits | sum << 16, UINT32_MAX};
    state_ = has_duplicates ? State::has_duplicates : direct ? State::direct : State::hashed;
}

bool translate(const GroupIndex& from, std::span<const int> ranks, const GroupIndex& to, int* translated,
               SpecialRanks special) {
    const auto valid = [&](int rank) { return rank == special.null || (rank >= 0 && rank < from.size()); };
    if (!are_all_below(ranks, from.size()) && !std::ranges::all_of(ranks, valid)) return false;
    to.search([&, processes = from.processes().data()](auto get_rank) {
        for (const int rank : ranks) {
            const int found = rank < 0 ? GroupIndex::absent : get_rank(processes[rank]);
            *translated++ = found != GroupIndex::absent ? found : rank < 0 ? rank : special.undefined;
        }
    });
    return true;
}

std::vector<int> find_common_ranks(const GroupIndex& first, const GroupIndex& second) {
    return filter_ranks(first, second, true);
}

std::vector<int> find_other_ranks(const GroupIndex& first, const GroupIndex& second) {
    return filter_ranks(first, second, false);
}

std::vector<int> unite_processes(const GroupIndex& first, const GroupIndex& second) {
    const std::vector<int> added = find_other_ranks(second, first);
    std::vector<int> processes;
    processes.reserve(first.size() + added.size());
    processes.assign(first.processes().begin(), first.processes().end());
    for (const int rank : added) processes.push_back(second.processes()[rank]);
    return processes;
}

std::vector<int> select_processes(const GroupIndex& members, std::span<const int> ranks) {
    if (!are_all_below(ranks, members.size())) return {};
    std::vector<int> processes(ranks.size());
    std::ranges::transform(ranks, processes.begin(), [&](int rank) { return members.processes()[rank]; });
    return processes;
}

std::vector<int> exclude_processes(const GroupIndex& members, std::span<const int> ranks) {
    if (!are_all_below(ranks, members.size())) return {};
    std::vector<int> processes = members.processes();
    for (const int rank : ranks) processes[rank] = GroupIndex::absent;
    std::erase(processes, GroupIndex::absent);
    processes.shrink_to_fit();
    return processes;
}

}  // namespace mpisafe
