// mpisafe-bench-groups: how group operations scale, plain and under the layer. See docs/groups.md.
#include "bench/groups/group_coordinator.hpp"
#include "bench/groups/idle_yield.hpp"

int main(int argc, char** argv) {
    using namespace mpisafe::bench;
    set_coarse_timer_slack(true);
    return run_program(argc, argv,
                       {"Times group operations through PMPI_x and a preloaded layer's MPI_x, up to the world size.\n"
                        "  mpirun -n 64 mpisafe exec mpisafe-bench-groups --benchmark_filter=translate/shuffled/",
                        make_group_coordinator, min_group_members, [] { set_coarse_timer_slack(false); }});
}
