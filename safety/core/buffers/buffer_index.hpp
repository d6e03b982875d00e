// Indexes the buffers of pending receives, so that a new buffer is compared only with its neighbors.
//
// Address ranges cannot distinguish the columns of a matrix. Entries are therefore bucketed by the stride of their
// StridePattern, and sorted within a bucket by address modulo that stride.
#pragma once

#include <boost/intrusive/set.hpp>
#include <memory>
#include <vector>

#include "safety/core/buffers/footprint.hpp"
#include "safety/core/platform/call_site.hpp"

namespace mpisafe {

class BufferIndex {
    struct StrideBucket;
    using SortKey = std::pair<std::int64_t, std::int64_t>;  // (address modulo the stride, address)

public:
    // Change `footprint` only while the entry is not in the index.
    class Entry : public boost::intrusive::set_base_hook<> {
    public:
        Footprint footprint;
        CallSite site;

    private:
        friend class BufferIndex;
        StrideBucket* bucket_ = nullptr;
        SortKey sort_key_;
    };

    void insert(Entry& entry);
    void release(Entry& entry) {
        if (entry.is_linked()) remove(entry);
    }

    // Returns an entry that shares a byte with `footprint`, or null.
    const Entry* find(const Footprint& footprint) const;

    // Covers every entry, but may not be tight.
    Range get_bounding_range() const { return bounding_range_; }

private:
    struct GetSortKey {
        using type = SortKey;
        const SortKey& operator()(const Entry& entry) const { return entry.sort_key_; }
    };

    // Entries that have the same stride, and lengths within a factor of two.
    struct StrideBucket {
        std::int64_t stride = 0, max_length = 0, max_width = 0;
        Range bounding_range;
        boost::intrusive::multiset<Entry, boost::intrusive::key_of_value<GetSortKey>> entries;

        const Entry* find(const Footprint& footprint) const;
        const Entry* find_between(const Footprint& footprint, std::int64_t lowest, std::int64_t highest) const;
    };

    StrideBucket& get_bucket(std::int64_t stride, std::int64_t length);
    void remove(Entry& entry);

    std::vector<std::unique_ptr<StrideBucket>> buckets_;
    std::size_t entry_count_ = 0;
    Range bounding_range_ = Range::make_empty();
};

}  // namespace mpisafe
