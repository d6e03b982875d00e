// Implements the yield policy of polling loops.
#include "safety/layer/runtime/backoff.hpp"

#include <sched.h>

namespace mpisafe {

[[gnu::noinline]] bool Backoff::yield_if_needed() const {
    is_any_waiting_.store(true, std::memory_order_relaxed);
    // A short wait never pays for periodic work. On an oversubscribed host, each poll can take a whole time slice.
    const unsigned work_interval = process->is_oversubscribed ? 64 : 2048;
    const bool shares_core = process->is_oversubscribed || process->has_second_caller;
    if (process->lock_waiter_count > 0 || (shares_core && poll_count_ % yield_interval == 0)) sched_yield();
    return poll_count_ % work_interval == 0;
}

void await_own_request(MPI_Request& request) {
    int is_complete = 0;
    for (Backoff backoff; PMPI_Test(&request, &is_complete, MPI_STATUS_IGNORE), is_complete == 0;) backoff.pause();
}

}  // namespace mpisafe
