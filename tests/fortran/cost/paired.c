// Times patterns.F90 through the layer and around it in alternate rounds, and prints the median ratios.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { pairs = 101 };

static int ascending(const void* a, const void* b) {
    return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

int main(void) {
    MPI_Init(NULL, NULL);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm comms[2];
    PMPI_Comm_dup(MPI_COMM_WORLD, &comms[0]);
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[1]);
    void (*sides[2])(int*, int*, int*, MPI_Fint*);
    for (int side = 1; side >= 0; --side) {
        void* library = side ? dlopen("./checked.so", RTLD_NOW) : dlopen("./plain.so", RTLD_NOW | RTLD_DEEPBIND);
        if (library == NULL) return fprintf(stderr, "%s\n", dlerror()), 1;
        sides[side] = dlsym(library, "run_pattern_");
        // The layer adopts all the bindings that it finds at a routine's first call, so the plain copy comes later.
        for (int streams = 0; streams < 2; ++streams)
            sides[side](&streams, &(int){1}, &rank, &(MPI_Fint){MPI_Comm_c2f(comms[side])});
    }
    for (int streams = 0; streams < 2; ++streams) {
        double ratios[pairs];
        for (int pair = 0; pair < pairs; ++pair) {
            double seconds[2];
            for (int turn = 0; turn < 2; ++turn) {
                const int side = (pair + turn) % 2;
                PMPI_Barrier(comms[0]);
                const double start = MPI_Wtime();
                sides[side](&streams, &(int){streams ? 100 : 2000}, &rank, &(MPI_Fint){MPI_Comm_c2f(comms[side])});
                seconds[side] = MPI_Wtime() - start;
            }
            ratios[pair] = seconds[1] / seconds[0];
        }
        qsort(ratios, pairs, sizeof *ratios, ascending);
        if (rank == 0) printf("%s %.2f%c", streams ? "streaming" : "latency", ratios[pairs / 2], streams ? '\n' : ' ');
    }
    MPI_Comm_free(&comms[1]);
    MPI_Finalize();
}
