// Provides a linear-probing hash table for calls that the library completes in a few nanoseconds. A lookup takes one
// multiplication and usually one comparison.
#pragma once

#include <utility>
#include <vector>

#include "safety/layer/support/intrusive_hash_index.hpp"

namespace mpisafe {

// `Entry::handle` is zero only in a free slot. Insertion and erasure move entries.
template <class Entry>
class ProbingTable {
public:
    using Handle = decltype(Entry::handle);

    // Returns the entry for `handle`, or a default entry that must not be modified.
    Entry& operator[](Handle handle) {
        std::size_t slot = get_home_slot(handle);
        while (slots_[slot].handle != handle && slots_[slot].handle != empty_key)
            [[unlikely]] slot = (slot + 1) & mask_;
        return slots_[slot];
    }

    // Returns the first entry probed for `handle`, which may belong to another handle.
    const Entry& get_home_entry(Handle handle) const { return slots_[get_home_slot(handle)]; }

    // Includes free slots, which hold default entries.
    const std::vector<Entry>& slots() const { return slots_; }

    Entry& find_or_add(Handle handle) {
        if ((*this)[handle].handle == empty_key && ++size_ > mask_ / 4) grow();
        Entry& entry = (*this)[handle];
        entry.handle = handle;
        return entry;
    }

    void erase(Entry& entry) {
        std::size_t gap = &entry - slots_.data();
        // Backward-shift deletion: an entry displaced past the gap moves into it, or a lookup would stop too early.
        for (std::size_t slot = (gap + 1) & mask_; slots_[slot].handle != empty_key; slot = (slot + 1) & mask_) {
            if (((slot - get_home_slot(slots_[slot].handle)) & mask_) < ((slot - gap) & mask_)) continue;
            slots_[std::exchange(gap, slot)] = std::move(slots_[slot]);
        }
        slots_[gap] = {};
        --size_;
    }

private:
    static constexpr Handle empty_key{};

    std::size_t get_home_slot(Handle handle) const { return fibonacci_hash(handle) >> shift_; }

    [[gnu::noinline]] void grow() {
        std::vector<Entry> old = std::exchange(slots_, std::vector<Entry>(2 * slots_.size()));
        mask_ = slots_.size() - 1;
        --shift_;
        for (Entry& entry : old) {
            if (entry.handle != empty_key) (*this)[entry.handle] = std::move(entry);
        }
    }

    int shift_ = 23;  // the high bits of a Fibonacci hash are the best distributed
    std::size_t mask_ = UINT32_MAX >> shift_;
    std::size_t size_ = 0;
    std::vector<Entry> slots_ = std::vector<Entry>(mask_ + 1);
};

}  // namespace mpisafe
