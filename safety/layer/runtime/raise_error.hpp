// Raises an error that the layer has found on a communicator, a window or a file. Each raise_in_* function runs the
// object's error handler and returns `error_class`. Call them without the Lock; under it, use CallContext::fail.
#pragma once

#include <mpi.h>

namespace mpisafe::error_handlers {

// Aborts the job, after writing the summary, if the handler of `communicator` is fatal.
void abort_if_fatal(MPI_Comm communicator, int error_class);

int raise_in_communicator(MPI_Comm communicator, int error_class);
// For a null `window`, the error is raised on MPI_COMM_WORLD.
int raise_in_window(MPI_Win window, int error_class);
int raise_in_file(MPI_File file, int error_class);

}  // namespace mpisafe::error_handlers
