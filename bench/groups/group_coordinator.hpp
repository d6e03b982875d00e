#pragma once

#include "bench/mpi/program.hpp"

namespace mpisafe::bench {

// For benchmarks with a GroupFactory. Rank 0 measures. The workers exist to be members of groups, and sleep until a
// benchmark needs them to create a communicator.
std::unique_ptr<Coordinator> make_group_coordinator(std::span<const Benchmark> benchmarks, const Options& options,
                                                    const LaunchInfo& launch);

}  // namespace mpisafe::bench
