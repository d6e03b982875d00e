// C's side of mixed programs. Given a library, it loads that after MPI_Init, as Python does, and calls its routines.
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

// As in calls.F90.
static void ten_messages(int rank) {
    for (int i = 0; i < 10; ++i) {
        if (rank == 0) MPI_Send(&i, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD);
        int cell = 0;
        if (rank == 1) MPI_Recv(&cell, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void share_work_with(const char* path, int rank) {
    void* library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (library == NULL) exit(2);
    void (*finish)(MPI_Fint*) = dlsym(library, "finish_");
    void (*receive_reals)(int*) = dlsym(library, "receive_reals_");
    int cell = 0;
    for (int round = 0; round < 2; ++round) {  // the second would overlap the first, had its wait been missed
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Irecv(&cell, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &request);
        MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
        MPI_Fint handle = MPI_Request_c2f(request);
        finish(&handle);
    }
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 1, MPI_COMM_WORLD);
    receive_reals(&cell);
}

int main(int argc, char** argv) {
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc > 1) {
        share_work_with(argv[1], rank);
    } else {
        ten_messages(rank);
    }
    MPI_Finalize();
    puts("finished");
}
