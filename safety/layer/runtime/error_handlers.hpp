// Interposes a proxy between the library and the program's error handlers.
//
// The library detects a truncation before the layer does, and its handler may abort the job. The proxy therefore
// replaces MPI_ERRORS_ARE_FATAL and each user function, and defers errors while a CallContext exists.
#pragma once

#include <mpi.h>

#include "safety/core/platform/call_site.hpp"

namespace mpisafe::error_handlers {

void start();

// For proxy handlers. Returns true if the current CallContext will raise the error in finish().
bool defer_error(MPI_Comm communicator, int code);

// Returns the handler that is installed in the library for `communicator`.
MPI_Errhandler get_handler(MPI_Comm communicator);

// Returns the handler to install in the library when the program passes `handler`.
MPI_Errhandler get_proxy(MPI_Errhandler handler);

int create(MPI_Comm_errhandler_function* function, MPI_Errhandler* handler);
int set(MPI_Comm communicator, MPI_Errhandler handler);
int get(MPI_Comm communicator, MPI_Errhandler* handler);

// Runs the handler for an error that the library did not raise.
int call(MPI_Comm communicator, int code);

// Reports the `site` of a fatal library error. The library's own message is often lost when the job aborts.
void report_fatal_error(const CallSite& site, int code);

bool is_handler_fatal(MPI_Comm communicator);
[[noreturn]] void abort_job(int code);

}  // namespace mpisafe::error_handlers
