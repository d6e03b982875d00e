// Error handlers written in Fortran. Bindings may create them without the C call, so the layer gives the binding a
// proxy handler that defers errors, as runtime/error_handlers.hpp does for C.
#pragma once

#include <mpi.h>

namespace mpisafe::fortran {

using HandlerRoutine = void(MPI_Fint* communicator, MPI_Fint* code);
using CreateHandler = void(HandlerRoutine* routine, MPI_Fint* handler, MPI_Fint* error);

// `create` is the binding's routine. `error` is null if mpi_f08's optional argument is absent.
void create_handler(CreateHandler* create, HandlerRoutine* routine, MPI_Fint* handler, MPI_Fint* error);

}  // namespace mpisafe::fortran
