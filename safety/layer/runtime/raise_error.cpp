#include "safety/layer/runtime/raise_error.hpp"

#include "safety/core/reporting/reporter.hpp"
#include "safety/layer/runtime/error_handlers.hpp"

namespace mpisafe::error_handlers {

void abort_if_fatal(MPI_Comm communicator, int error_class) {
    if (is_handler_fatal(communicator)) abort_job(error_class);
}

[[gnu::noinline]] int raise_in_communicator(MPI_Comm communicator, int error_class) {
    abort_if_fatal(communicator, error_class);
    call(communicator, error_class);
    return error_class;
}

int raise_in_window(MPI_Win window, int error_class) {
    if (window == MPI_WIN_NULL || window == MPI_Win{}) return raise_in_communicator(MPI_COMM_WORLD, error_class);
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    PMPI_Win_get_errhandler(window, &handler);
    if (handler == MPI_ERRORS_ARE_FATAL) abort_job(error_class);
    PMPI_Errhandler_free(&handler);
    PMPI_Win_call_errhandler(window, error_class);
    return error_class;
}

int raise_in_file(MPI_File file, int error_class) {
    Reporter::flush_before_abort();  // the handler may be fatal
    PMPI_File_call_errhandler(file, error_class);
    return error_class;
}

}  // namespace mpisafe::error_handlers
