// Maps MPI handles to the layer's objects, through a hash map with a direct-mapped cache.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "safety/layer/support/intrusive_hash_index.hpp"

namespace mpisafe {

// Incremented whenever a handle may be reused for another object. Never 0.
inline constinit std::atomic<std::uint64_t> handle_generation = 1;

// The base of the layer's state for an MPI object. Pending operations keep it alive after the program frees the handle.
template <class Entry, class Handle>
struct Tracked : boost::intrusive_ref_counter<Entry, boost::thread_unsafe_counter> {
    Handle handle{};
    std::atomic<bool> alive = true;
};

// Use under the Lock. An attribute's delete callback retires an entry, however the object is freed.
template <class Entry>
class HandleTable {
public:
    using Handle = decltype(Entry::handle);

    Entry* find(Handle handle) {
        Entry* recent = find_recent(handle);
        return recent != nullptr ? recent : look_up(handle);
    }

    // Searches only the cache, without a function call, and so may miss an entry that find() would return.
    Entry* find_recent(Handle handle) {
        const std::size_t slot = get_slot(handle);
        return recent_handles_[slot].load(std::memory_order_relaxed) == handle ? recent_[slot] : nullptr;
    }

    Entry* add(Handle handle, Entry* entry) {
        erase_retired();
        entry->handle = handle;
        entry->alive = true;
        entries_[handle] = entry;
        return cache_entry(*entry);
    }

    // Searches all entries, retired ones included.
    template <class Predicate>
    const Entry* find_if(Predicate predicate) const {
        const auto found = std::ranges::find_if(entries_, [&](const auto& entry) { return predicate(*entry.second); });
        return found == entries_.end() ? nullptr : found->second.get();
    }

    // Does not take the Lock, because the library may call this with its own lock held.
    void retire(Entry& entry) {
        const std::lock_guard lock(retired_mutex_);
        entry.alive = false;
        ++handle_generation;
        Handle handle = entry.handle;
        recent_handles_[get_slot(handle)].compare_exchange_strong(handle, get_empty_key(get_slot(handle)));
        retired_.push_back(entry.handle);
    }

private:
    // Returns a value that hashes to a slot other than `slot`, so that no handle matches it. Zero hashes to slot 0.
    static Handle get_empty_key(std::size_t slot) { return slot != 0 ? Handle{} : Handle(~std::uintptr_t{0}); }

    static constexpr std::size_t slots = 512;
    static std::size_t get_slot(Handle handle) { return fibonacci_hash(handle) / (UINT32_MAX / slots + 1); }

    Entry* cache_entry(Entry& entry) {
        recent_handles_[get_slot(entry.handle)].store(entry.handle, std::memory_order_relaxed);
        return recent_[get_slot(entry.handle)] = &entry;
    }

    [[gnu::noinline]] Entry* look_up(Handle handle) {
        const auto found = entries_.find(handle);
        if (found == entries_.end() || !found->second->alive) return nullptr;
        return cache_entry(*found->second);
    }

    void erase_retired() {
        {
            const std::lock_guard lock(retired_mutex_);
            erasing_.swap(retired_);
        }
        for (Handle handle : erasing_) entries_.erase(handle);
        erasing_.clear();
    }

    std::array<std::atomic<Handle>, slots> recent_handles_{};
    std::array<Entry*, slots> recent_{};
    std::unordered_map<Handle, boost::intrusive_ptr<Entry>> entries_;
    std::mutex retired_mutex_;
    std::vector<Handle> retired_, erasing_;
};

}  // namespace mpisafe
