// Wraps a Fortran call as profilers do, going straight to the library's C.
#include <mpi.h>
#include <stdio.h>

void mpi_barrier_(const MPI_Fint* communicator, MPI_Fint* error) {
    puts("own barrier");
    *error = PMPI_Barrier(MPI_Comm_f2c(*communicator));
}
