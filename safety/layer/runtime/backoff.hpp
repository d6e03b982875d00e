// Implements spin-and-yield backoff between the polls of a wait.
#pragma once

#include <mpi.h>

#include <atomic>

#include "safety/layer/runtime/lock.hpp"

namespace mpisafe {

class Backoff {
public:
    Backoff() = default;
    Backoff(const Backoff&) = delete;
    Backoff& operator=(const Backoff&) = delete;
    ~Backoff() { is_any_waiting_.store(false, std::memory_order_relaxed); }

    // Whether a thread has polled yield_interval times in its current wait. Meaningful only below MPI_THREAD_MULTIPLE.
    static bool is_any_waiting() { return is_any_waiting_.load(std::memory_order_relaxed); }

    // Call between two polls, without the Lock. Returns true when periodic work is due.
    bool pause() { return (++poll_count_ % yield_interval == 0 || process->threaded) && yield_if_needed(); }

private:
    static constexpr unsigned yield_interval = 32;

    bool yield_if_needed() const;

    static inline std::atomic<bool> is_any_waiting_ = false;
    unsigned poll_count_ = 0;
};

// Waits for an internal `request`.
void await_own_request(MPI_Request& request);

}  // namespace mpisafe
