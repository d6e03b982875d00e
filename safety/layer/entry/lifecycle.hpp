// Starts and stops the layer around MPI_Init, MPI_Finalize, MPI_Abort and the session calls.
#pragma once

#include <mpi.h>

#include "safety/core/platform/call_site.hpp"

namespace mpisafe {

// Call before PMPI_Init. Returns an error class if MPI is already initialized.
int before_init(const CallSite& site);

// Starts every module. Collective over MPI_COMM_WORLD; call right after PMPI_Init.
void start_layer(const CallSite& site);

int finalize(const CallSite& site);

#ifdef MPI_SESSION_NULL
// Makes the layer thread-safe if `session` has MPI_THREAD_MULTIPLE.
void after_session_init(MPI_Info requested, MPI_Session session);
// Frees the layer's requests and the communicators that it merged from freed ones, which would keep a session in use.
void before_session_finalize();
#endif

// Both tell the user which calls are unchecked.
void before_session();
void before_connecting_jobs(int root, MPI_Comm handle);

// Logs the full `code` of MPI_Abort, and warns if the exit status will differ from it.
void before_abort(const CallSite& site, int code);

}  // namespace mpisafe
