// MPI_Request_free. The layer must see every receive complete, so it keeps a pending receive's request and tests it.
// Call without the Lock.
#pragma once

#include <mpi.h>

#include <atomic>
#include <deque>
#include <vector>

#include "safety/layer/requests/request_table.hpp"

namespace mpisafe {

class FreedRequests {
public:
    int free_request(MPI_Request* handle);

    // A kept request may hold the last reference to a freed datatype or communicator, and so delay its attribute
    // callbacks. Calls that may have completed one therefore end with this.
    void poll() {
        if (needs_polling_.load(std::memory_order_relaxed)) [[unlikely]]
            test_oldest(max_poll_count);
    }
    // Call under the Lock.
    void update_polling() { needs_polling_ = process->may_run_callbacks && !kept_.empty(); }

    // MPI_Comm_disconnect waits for all communication, which includes the kept receives.
    void wait_for(const Communicator& communicator);

    std::vector<MPI_Request> get_sorted_requests() const;
    void finish();

private:
    static constexpr std::size_t max_poll_count = 64;

    void test_oldest(std::size_t max_count);

    std::deque<MPI_Request> kept_;
    std::size_t sweep_threshold_ = 0;
    std::atomic<bool> needs_polling_ = false;
};

inline Global<FreedRequests> freed_requests;

// From now on a wait or test call may run a callback of the program's. Call under the Lock.
void expect_callbacks();

// Call after MPI_Grequest_start, without the Lock.
void track_generalized_request(MPI_Request request);

}  // namespace mpisafe
