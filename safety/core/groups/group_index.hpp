// Stores the ordered processes of a group, with an index from process to rank. Every operation takes linear time.
#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace mpisafe {

// The library's values of MPI_UNDEFINED and MPI_PROC_NULL.
struct SpecialRanks {
    int undefined;
    int null;
};

// A fingerprint that distinguishes most unequal groups in a few instructions: 16 bits of the size, and 16 bits of the
// sum of the processes once they are known to be distinct.
struct GroupSketch {
    std::uint32_t bits = 0;
    std::uint32_t known = 0;

    bool differs_from(GroupSketch other) const { return ((bits ^ other.bits) & known & other.known) != 0; }
    bool is_complete() const { return known == UINT32_MAX; }
};

// A process is identified by its world rank. The index is built lazily, so the class is not thread-safe.
class GroupIndex {
public:
    static constexpr int absent = -1;

    GroupIndex() = default;
    explicit GroupIndex(std::vector<int> processes)
        : processes_(std::move(processes)), sketch_{static_cast<std::uint16_t>(size()), UINT16_MAX} {}

    const std::vector<int>& processes() const { return processes_; }
    int size() const { return static_cast<int>(processes_.size()); }

    // Builds the index if needed. Returns false if a process is listed twice, which some libraries let an erroneous
    // program do.
    bool make_searchable() const {
        if (state_ == State::unindexed) [[unlikely]]
            build_index();
        return state_ != State::has_duplicates;
    }

    // Complete after make_searchable() has returned true.
    GroupSketch sketch() const { return sketch_; }

    bool is_trivially_unequal(const GroupIndex& other) const {
        return sketch_.differs_from(other.sketch_) || processes_.size() != other.processes_.size();
    }

    // Returns whether `other` lacks this group's first process, which avoids indexing a group that is compared only
    // once. Every later call returns false.
    bool differs_in_first_process(const GroupIndex& other) const {
        if (std::exchange(was_compared_, true) || processes_.empty()) return false;
        return std::find(other.processes_.begin(), other.processes_.end(), processes_.front()) ==
               other.processes_.end();
    }

    // Calls `use` with a function from process to rank or `absent`, so that a loop selects the kind of index only once.
    // Requires make_searchable().
    template <class Use>
    auto search(Use use) const {
        if (state_ == State::hashed) return use([this](int process) { return slots_[get_slot(process)]; });
        return use([slots = slots_.data(), span = slots_.size(), lowest = lowest_](int process) {
            const auto offset = static_cast<unsigned>(process - lowest);
            return offset < span ? slots[offset] : absent;
        });
    }

    std::size_t bytes() const { return (processes_.capacity() + slots_.capacity()) * sizeof(int); }

private:
    // `direct` has a slot for every process from the lowest to the highest. `hashed` is for sparser groups.
    enum class State : std::uint8_t { unindexed, direct, hashed, has_duplicates };

    void build_index() const;

    // Linear probing: returns the slot that holds the rank of `process`, or else the first free slot.
    std::size_t get_slot(int process) const {
        std::uint64_t mixed = static_cast<std::uint64_t>(process) * 0x9e3779b97f4a7c15;
        mixed = (mixed ^ (mixed >> 32)) * 0xd6e8feb86659fd93;  // one multiplication clusters some strides
        const std::size_t mask = slots_.size() - 1;
        std::size_t slot = (mixed >> 32) & mask;
        while (slots_[slot] != absent && processes_[slots_[slot]] != process) slot = (slot + 1) & mask;
        return slot;
    }

    std::vector<int> processes_;
    mutable GroupSketch sketch_;
    mutable int lowest_ = 0;
    mutable State state_ = State::unindexed;
    mutable bool was_compared_ = false;
    mutable boost::container::small_vector<int, 16>
        slots_;  // a heap allocation would double a small group's first call
};

// The functions below require make_searchable() on each group that they search: `to`, `second`, and in a union `first`.

// Returns false and writes nothing if an element of `ranks` is neither `special.null` nor a rank of `from`.
bool translate(const GroupIndex& from, std::span<const int> ranks, const GroupIndex& to, int* translated,
               SpecialRanks special);

enum class Relation : std::uint8_t { identical, similar, unequal };

// Inline, because the library compares small groups in a few nanoseconds.
inline Relation compare_groups(const GroupIndex& first, const GroupIndex& second) {
    if (first.is_trivially_unequal(second)) return Relation::unequal;
    if (first.size() == 0) return Relation::identical;
    if (first.processes().front() == second.processes().front() && first.processes() == second.processes()) {
        return Relation::identical;
    }
    const bool is_subset = second.search([&](auto get_rank) {
        return std::ranges::all_of(first.processes(),
                                   [&](int process) { return get_rank(process) != GroupIndex::absent; });
    });
    return is_subset ? Relation::similar : Relation::unequal;
}

// Return, in ascending order, the ranks of `first` that are in `second`, or that are not.
std::vector<int> find_common_ranks(const GroupIndex& first, const GroupIndex& second);
std::vector<int> find_other_ranks(const GroupIndex& first, const GroupIndex& second);

// Returns the processes of `first`, followed by the processes that are only in `second`.
std::vector<int> unite_processes(const GroupIndex& first, const GroupIndex& second);

// Return the processes at `ranks`, or at all other ranks. The result is empty if a rank is out of range.
std::vector<int> select_processes(const GroupIndex& members, std::span<const int> ranks);
std::vector<int> exclude_processes(const GroupIndex& members, std::span<const int> ranks);

}  // namespace mpisafe
