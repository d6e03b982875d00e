// mpisafe-bench-startup: prints the times of MPI_Init and MPI_Finalize. It is written in C, so that loading the C++
// runtime counts toward the cost of a layer or checker that needs it.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static double get_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static const void* find_library_base(const char* symbol) {
    Dl_info info = {0};
    dladdr(dlsym(RTLD_DEFAULT, symbol), &info);
    return info.dli_fbase;
}

// In the format of `mpisafe-bench --names --json`. The tags are those of bench/core/tags.hpp.
static void print_listing(const char* operation, const char* extra_tags) {
    printf(
        "{\"benchmark\":\"startup/%s/bytes:0\",\"family\":\"startup\",\"operation\":\"%s\",\"datatype\":\"none\","
        "\"pattern\":\"steady\",\"window\":0,\"bytes\":0,\"tags\":[\"quick\",\"tcp\",\"many-ranks\",\"checker\"%s]}\n",
        operation, operation, extra_tags);
}

int main(int argc, char** argv) {
    if (argc > 1 && strcmp(argv[1], "--names") == 0) {
        print_listing("job", ",\"headline\"");
        print_listing("init", "");
        print_listing("finalize", "");
        return 0;
    }
    const double before_init = get_seconds();
    MPI_Init(&argc, &argv);
    const double init = get_seconds() - before_init;
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Barrier(MPI_COMM_WORLD);  // or a rank that started early would count its wait as MPI_Finalize
    const double before_finalize = get_seconds();
    MPI_Finalize();
    const double finalize = get_seconds() - before_finalize;
    printf("startup: %d ranks, init %.9f, finalize %.9f, wrapped %d\n", ranks, init, finalize,
           find_library_base("MPI_Init") != find_library_base("PMPI_Get_version"));
    return 0;
}
