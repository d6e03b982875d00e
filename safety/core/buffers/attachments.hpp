// Lists the regions that one rank has attached to its dynamic windows, in memory shared with the ranks of its host.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <span>

namespace mpisafe {

// Starts as zeroed pages. A region keeps its slot and is attached before any access to it, so a reader needs no lock: a
// slot that is being written can at worst hide a usage error.
class Attachments {
public:
    void attach(std::uint64_t window, std::uintptr_t begin, std::uintptr_t end) {
        const auto free_slot = std::ranges::find_if(regions_, [](const Region& region) { return region.window == 0; });
        if (free_slot == regions_.end()) {
            ++unlisted_count_;
            return;
        }
        free_slot->begin = begin;
        free_slot->end = end;
        free_slot->window = window;
        used_slot_count_ = std::max<std::size_t>(used_slot_count_, free_slot - regions_.begin() + 1);
    }

    // Call only after the library has detached the region, so that a region that is not found must have been unlisted.
    void detach(std::uint64_t window, std::uintptr_t begin) {
        // If an empty and a non-empty region share `begin`, the empty region is detached first.
        Region* found = nullptr;
        for (Region& region : std::span(regions_).first(used_slot_count_)) {
            if (region.window == window && region.begin == begin && (found == nullptr || region.end < found->end))
                found = &region;
        }
        if (found != nullptr) found->window = 0;
        if (found == nullptr && unlisted_count_ > 0) --unlisted_count_;
    }

    void detach_all(std::uint64_t window) {
        for (Region& region : std::span(regions_).first(used_slot_count_)) {
            if (region.window == window) region.window = 0;
        }
    }

    bool is_complete() const { return unlisted_count_ == 0; }

    bool holds(std::uint64_t window, std::uintptr_t address) const {
        return std::ranges::any_of(std::span(regions_).first(used_slot_count_), [&](const Region& region) {
            return region.window == window && region.begin <= address && address < region.end;
        });
    }

private:
    struct Region {
        std::atomic<std::uint64_t> window;  // 0 in a free slot
        std::atomic<std::uintptr_t> begin, end;
    };

    std::atomic<std::size_t> used_slot_count_;
    std::atomic<std::size_t> unlisted_count_;
    std::array<Region, 128> regions_;
};

}  // namespace mpisafe
