// Lays out the memory that the ranks of one host share: a control block per rank and a ring per ordered pair.
#pragma once

#include <atomic>
#include <vector>

#include "safety/core/buffers/attachments.hpp"
#include "safety/layer/support/global.hpp"
#include "safety/layer/transport/control_packet.hpp"

namespace mpisafe {

// A single-producer single-consumer ring of control packets. Starts as zeroed pages, which use no memory until touched.
struct Ring {
    static constexpr std::uint64_t capacity = 128;

    alignas(cache_line) std::atomic<std::uint64_t> read;                // the last packet that was consumed
    alignas(cache_line) std::atomic<std::uint64_t> last_sent_over_mpi;  // the last packet that bypassed the ring
    std::array<ControlPacket, capacity> packets;
};

// Shared by a rank and its senders to prevent receive buffer overruns; see receives/overrun_guard.hpp.
struct RankControlBlock {
    alignas(cache_line) std::atomic<std::uint64_t> max_expected_bytes;
    std::atomic<std::uint64_t> max_admitted_bytes;
    alignas(
        cache_line) std::atomic<std::uint64_t> published_capacity;  // the capacity of a blocking receive plus 1, or 0
    alignas(cache_line) std::atomic<std::uint64_t> long_messages_sent;

    alignas(cache_line) Attachments attachments;
};

class SharedMemorySegment {
public:
    // Collective over the world. If the memory cannot be shared, every peer is treated as remote.
    SharedMemorySegment();

    // Returns null unless the world ranks `from` and `to` both share memory with this process.
    Ring* ring(int from, int to) const;
    RankControlBlock* control_block(int rank) const;

    bool holds_whole_world() const { return whole_world_; }

private:
    int get_index(int rank) const;

    std::vector<int> ranks_;
    RankControlBlock* control_blocks_ = nullptr;
    Ring* rings_ = nullptr;
    bool whole_world_ = false;
};

inline Global<SharedMemorySegment> shared_memory_segment;

}  // namespace mpisafe
