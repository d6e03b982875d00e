// Tests a request for completion without freeing it.
#pragma once

#include <mpi.h>

#include "safety/layer/mpi/status.hpp"
#include "safety/layer/runtime/call_context.hpp"

namespace mpisafe {

// Leaves `request` active. `error` receives the operation's error code.
inline bool has_finished(MPI_Request request, MPI_Status& status, int& error) {
    int finished = 0;
    status.MPI_ERROR = MPI_SUCCESS;
    error = CallContext::take_deferred_error(PMPI_Request_get_status(request, &finished, &status));
    return finished != 0 || error != MPI_SUCCESS;
}

inline bool has_finished(MPI_Request request) {
    MPI_Status status;
    int error = MPI_SUCCESS;
    return has_finished(request, status, error);
}

}  // namespace mpisafe
