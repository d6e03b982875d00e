// Wraps the calls of user-level failure mitigation (ULFM) that the layer needs. ULFM works only in Open MPI 5 and
// later.
#pragma once

#include <mpi.h>

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION >= 5
#include <mpi-ext.h>
#endif

namespace mpisafe::ulfm {

#if defined(OMPI_HAVE_MPI_EXT_FTMPI)

inline bool is_enabled() {
    int* enabled = nullptr;
    int found = 0;
    PMPI_Comm_get_attr(MPI_COMM_WORLD, MPIX_FT, static_cast<void*>(&enabled), &found);
    return found != 0 && *enabled != 0;
}

// Lets wildcard receives continue after a process failure.
inline void acknowledge(MPI_Comm communicator) { PMPIX_Comm_failure_ack(communicator); }

// Maps the error `code` of a nonblocking receive that stays pending to the code of a blocking receive.
inline int as_blocking(int code) { return code == MPIX_ERR_PROC_FAILED_PENDING ? MPIX_ERR_PROC_FAILED : code; }

#else

inline bool is_enabled() { return false; }
inline void acknowledge(MPI_Comm /*communicator*/) {}
inline int as_blocking(int code) { return code; }

#endif

}  // namespace mpisafe::ulfm
