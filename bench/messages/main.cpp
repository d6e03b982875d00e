// mpisafe-bench: plain MPI against the layer. Every workload in this directory registers its own benchmarks.
#include "bench/mpi/program.hpp"

int main(int argc, char** argv) {
    using namespace mpisafe::bench;
    return run_program(argc, argv,
                       {"Times PMPI_x against a preloaded layer's MPI_x, in paired rounds.\n"
                        "  mpirun -n 2 mpisafe exec mpisafe-bench --benchmark_filter=latency/basic",
                        make_rank_coordinator});
}
