// The main() of every Google Benchmark program.
#pragma once

#include <span>

#include "bench/core/coordinator.hpp"
#include "bench/core/launch_info.hpp"
#include "bench/core/options.hpp"
#include "bench/core/registry.hpp"

namespace mpisafe::bench {

struct Program {
    const char* description;
    std::unique_ptr<Coordinator> (*make_coordinator)(std::span<const Benchmark>, const Options&, const LaunchInfo&);
    int min_rank_count = 2;
    void (*after_init)() = [] {};  // called as soon as MPI_Init returns
};

// Lists or runs the registered benchmarks. Returns the exit status.
int run_program(int argc, char** argv, const Program& program);

// Rank 0 broadcasts each command, and every rank executes it. For benchmarks with a MessageFactory.
std::unique_ptr<Coordinator> make_rank_coordinator(std::span<const Benchmark> benchmarks, const Options& options,
                                                   const LaunchInfo& launch);

}  // namespace mpisafe::bench
