// Implements MPI_Comm_free, MPI_Comm_disconnect, MPI_Type_free and MPI_Op_free. The library runs attribute delete
// callbacks when an object's last reference is released, so the layer first frees the requests that it has retained.
#pragma once

#include <mpi.h>

namespace mpisafe {

int free_communicator(MPI_Comm* handle);
int disconnect_communicator(MPI_Comm* handle);
int free_datatype(MPI_Datatype* handle);
int free_operation(MPI_Op* handle);

}  // namespace mpisafe
