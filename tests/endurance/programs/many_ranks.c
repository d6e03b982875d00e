// Prints, as JSON, what the layer costs the rank that it costs most: at start-up, and as the job does more.
#include "memory.h"
//
#include <dlfcn.h>
#include <sys/prctl.h>
#include <time.h>

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double library_started;

// Stands below the layer, and so sees where the library's start ends and the layer's begins.
int PMPI_Init_thread(int* argc, char*** argv, int wanted, int* given) {
    const int code = ((__typeof__(&PMPI_Init_thread))dlsym(RTLD_NEXT, __func__))(argc, argv, wanted, given);
    library_started = seconds();
    return code;
}

static double largest(double value) {
    PMPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, WORLD);
    return value;
}

static void show(const char* name, double value) {
    value = largest(value);
    if (rank == 0) printf("\"%s\": %.9g, ", name, value);
}

static void shift(int distance, MPI_Comm comm) {
    int value = 0;
    MPI_Sendrecv_replace(&value, 1, MPI_INT, (rank + distance) % size, 0, (rank + size - distance) % size, 0, comm,
                         MPI_STATUS_IGNORE);
}

// The last rank expects too much from the first.
static void disagree(void) {
    int *counts = calloc(3 * size, sizeof *counts), *expected = counts + size, *places = expected + size;
    int* data = calloc(4 * size, sizeof *data);
    for (int peer = 0; peer < size; ++peer) counts[peer] = expected[peer] = 1, places[peer] = 2 * peer;
    if (rank == size - 1) expected[0] = 2;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK(MPI_Alltoallv(data, counts, places, MPI_INT, data + 2 * size, expected, places, MPI_INT, WORLD) != 0);
}

int main(void) {
    prctl(PR_SET_TIMERSLACK, 20000000);  // or hundreds of ranks that nap while they start keep the cores busy
    const double began = seconds();
    start(0);
    const double ended = seconds();
    prctl(PR_SET_TIMERSLACK, 0);
    if (rank == 0) printf("{");
    show("library_start_seconds", largest(library_started) - largest(began));
    show("layer_start_seconds", largest(ended) - largest(library_started));
    show("after_start", (double)layer_bytes);

    long before = layer_bytes;
    MPI_Comm split;
    MPI_Comm_split(WORLD, 0, rank, &split);
    shift(1, split);
    MPI_Barrier(split);
    show("split_and_ring", (double)(layer_bytes - before));
    MPI_Comm_free(&split);

    before = layer_bytes;
    for (int distance = 1; distance < size; ++distance) shift(distance, WORLD);
    show("all_peers", (double)(layer_bytes - before));

    most_layer_bytes = before = layer_bytes;
    disagree();
    show("mismatch_peak", (double)(most_layer_bytes - before));
    if (rank == 0) printf("\"ranks\": %d}\n", size);
    return finish();
}
