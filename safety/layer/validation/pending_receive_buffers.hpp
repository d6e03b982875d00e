// Tracks the memory that pending receives own, in the receive FIFO and in a BufferIndex. Use under the Lock.
#pragma once

#include <mpi.h>

#include <optional>

#include "safety/core/buffers/buffer_index.hpp"
#include "safety/layer/support/global.hpp"
#include "safety/layer/support/handle_table.hpp"

namespace mpisafe {

class BufferUser {
public:
    // Whether the library has written to the buffer. May be called from any thread.
    virtual bool has_received() = 0;

protected:
    ~BufferUser() = default;
};

struct OwnedBuffer : BufferIndex::Entry {
    BufferUser* owner = nullptr;
};

// A pending receive or collective: `request` if it is in the receive FIFO, and otherwise `operation`.
struct BufferOwner {
    CallSite site;
    MPI_Request request = MPI_REQUEST_NULL;
    BufferUser* operation = nullptr;

    bool has_received() const;
};

class PendingReceiveBuffers {
public:
    using SearchFifo = std::optional<BufferOwner> (*)(const Footprint&);
    explicit PendingReceiveBuffers(SearchFifo search_fifo) : search_fifo_(search_fifo) {}

    // A bounding-range test. False for nearly every buffer, which then needs no search.
    bool may_include(Range range) const { return bounding_range_.intersects(range); }

    void hold(OwnedBuffer& buffer) {
        index_.insert(buffer);
        bounding_range_.cover(index_.get_bounding_range());
    }
    void release(BufferIndex::Entry& buffer) {
        index_.release(buffer);
        if (fifo_history_hash_ == 0) bounding_range_ = index_.get_bounding_range();
    }

    // `shape` distinguishes different datatypes that span the same `range`.
    void add_fifo_entry(Range range, const void* shape) {
        bounding_range_.cover(range);
        fifo_history_hash_ = extend_history_hash(range, shape);
    }
    void remove_fifo_entry() { ++fifo_history_hash_; }
    void clear_fifo_entries() {
        bounding_range_ = index_.get_bounding_range();
        fifo_history_hash_ = 0;
    }

    // A loop reuses the same buffer while the FIFO holds the same receives, so the negative search result is cached.
    void cache_no_overlap(Range range, const void* shape) {
        if (!may_include(range)) return;
        const std::uint64_t key = make_key(range, shape);
        no_overlap_cache_[key >> index_shift] = key;
    }
    bool has_cached_no_overlap(Range range, const void* shape) const {
        if (!may_include(range)) [[likely]]
            return true;
        const std::uint64_t key = make_key(range, shape);
        return no_overlap_cache_[key >> index_shift] == key && !index_.get_bounding_range().intersects(range);
    }

    // Returns the owner of any byte of `footprint`, if there is one.
    std::optional<BufferOwner> find_owner(const Footprint& footprint) {
        return may_include(footprint.bounds()) ? search(footprint) : std::nullopt;
    }

private:
    static constexpr std::uint64_t multiplier = 0x9e3779b97f4a7c15;
    static constexpr int index_shift = 52;

    std::optional<BufferOwner> search(const Footprint& footprint);
    std::uint64_t extend_history_hash(Range range, const void* shape) const {
        return ((fifo_history_hash_ ^ get_address(shape) << 16) + range.begin) * multiplier + range.end;
    }
    std::uint64_t make_key(Range range, const void* shape) const {
        return (extend_history_hash(range, shape) + (handle_generation.load(std::memory_order_relaxed) << 32)) *
               multiplier;
    }

    SearchFifo search_fifo_;
    Range bounding_range_ = Range::make_empty();
    std::uint64_t fifo_history_hash_ = 0;  // hashes the FIFO's changes since it was last empty
    BufferIndex index_;
    std::array<std::uint64_t, 1 << (64 - index_shift)> no_overlap_cache_{};
};

inline Global<PendingReceiveBuffers> pending_receive_buffers;

}  // namespace mpisafe
