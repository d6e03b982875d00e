// Freeing a completed receive's request takes 5% of a short message's latency. So the layer reads its status with
// MPI_Request_get_status, and frees it during the next wait. Used under the Lock.
#pragma once

#include <mpi.h>

#include <utility>

namespace mpisafe {

class DeferredRequestFree {
public:
    // Call release() first.
    void keep(MPI_Request& request) {
        request_ = std::exchange(request, MPI_REQUEST_NULL);
        held_ = request_ != MPI_REQUEST_NULL;
    }

    void release() {
        if (!held_) return;
        held_ = false;
        PMPI_Request_free(&request_);
    }

private:
    MPI_Request request_{};
    bool held_ = false;
};

inline constinit DeferredRequestFree deferred_request_free;

}  // namespace mpisafe
