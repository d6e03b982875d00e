// Implements the stride buckets and the range search of BufferIndex.
#include "safety/core/buffers/buffer_index.hpp"

#include <bit>

namespace mpisafe {
namespace {

// These limits bound the cost of one receive, however irregular the pending buffers are.
constexpr std::size_t max_strided_buckets = 64;
constexpr int max_candidates = 256;

std::int64_t get_offset_in_stride(std::int64_t stride, std::int64_t address) {
    return stride == 0 ? 0 : (address % stride + stride) % stride;
}

}  // namespace

BufferIndex::StrideBucket& BufferIndex::get_bucket(std::int64_t stride, std::int64_t length) {
    const auto max_length = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(length));
    StrideBucket* empty_bucket = nullptr;
    for (const auto& bucket : buckets_) {
        if (bucket->entries.empty()) {
            empty_bucket = bucket.get();
        } else if (bucket->stride == stride && bucket->max_length == max_length) {
            return *bucket;
        }
    }
    if (empty_bucket == nullptr && stride != 0 && buckets_.size() >= max_strided_buckets) return get_bucket(0, length);
    if (empty_bucket == nullptr) empty_bucket = buckets_.emplace_back(std::make_unique<StrideBucket>()).get();
    empty_bucket->stride = stride;
    empty_bucket->max_length = max_length;
    empty_bucket->max_width = 0;
    empty_bucket->bounding_range = Range::make_empty();
    return *empty_bucket;
}

void BufferIndex::insert(Entry& entry) {
    if (entry.footprint.empty()) return;
    const Range bounds = entry.footprint.bounds();
    const Footprint::StridePattern pattern = entry.footprint.get_stride_pattern();
    StrideBucket& bucket = get_bucket(pattern.stride, bounds.length());
    entry.bucket_ = &bucket;
    entry.sort_key_ = {get_offset_in_stride(bucket.stride, bounds.begin), bounds.begin};
    bucket.entries.insert(bucket.entries.end(), entry);
    bucket.max_width = std::max(bucket.max_width, pattern.width);
    bucket.bounding_range.cover(bounds);
    bounding_range_.cover(bounds);
    ++entry_count_;
}

void BufferIndex::remove(Entry& entry) {
    entry.bucket_->entries.erase(entry.bucket_->entries.iterator_to(entry));
    if (--entry_count_ == 0) bounding_range_ = Range::make_empty();
}

const BufferIndex::Entry* BufferIndex::find(const Footprint& footprint) const {
    if (!bounding_range_.intersects(footprint.bounds())) return nullptr;
    for (const auto& bucket : buckets_) {
        if (bucket->entries.empty() || !bucket->bounding_range.intersects(footprint.bounds())) continue;
        if (const Entry* found = bucket->find(footprint)) return found;
    }
    return nullptr;
}

const BufferIndex::Entry* BufferIndex::StrideBucket::find(const Footprint& footprint) const {
    const Footprint::StridePattern pattern = footprint.get_stride_pattern();
    const bool is_stride_compatible = stride != 0 && pattern.stride != 0 && pattern.stride % stride == 0;
    const std::int64_t offset_count =
        max_width + (is_stride_compatible ? pattern.width : footprint.bounds().length()) - 1;
    if (offset_count >= stride) return find_between(footprint, 0, stride);
    const std::int64_t lowest = get_offset_in_stride(stride, footprint.bounds().begin - max_width + 1);
    const std::int64_t highest = lowest + offset_count - 1;
    const Entry* found = find_between(footprint, lowest, highest);
    return found != nullptr || highest < stride ? found : find_between(footprint, 0, highest - stride);
}

const BufferIndex::Entry* BufferIndex::StrideBucket::find_between(const Footprint& footprint, std::int64_t lowest,
                                                                  std::int64_t highest) const {
    const Range starts{footprint.bounds().begin - max_length + 1, footprint.bounds().end};
    auto entry = entries.lower_bound({lowest, starts.begin});
    for (int candidate_count = 0;
         candidate_count < max_candidates && entry != entries.end() && entry->sort_key_.first <= highest;
         ++candidate_count) {
        const auto [offset, start] = entry->sort_key_;
        if (start < starts.begin || start >= starts.end) {
            entry = entries.lower_bound({start < starts.begin ? offset : offset + 1, starts.begin});
        } else if (entry->footprint.overlaps(footprint)) {
            return &*entry;
        } else {
            ++entry;
        }
    }
    return nullptr;
}

}  // namespace mpisafe
