// Runs the benchmarks under Google Benchmark. Only rank 0 does, so that the ranks cannot choose different iteration
// counts or write the same file.
#pragma once

#include <span>

#include "bench/core/coordinator.hpp"
#include "bench/core/launch_info.hpp"
#include "bench/core/options.hpp"
#include "bench/core/registry.hpp"

namespace mpisafe::bench {

// Returns the exit status. Throws std::runtime_error if the world has fewer than `min_rank_count` ranks, or if the rows
// cannot be written. Google Benchmark calls exit() after --help or an invalid flag.
int run_driver(std::span<const Benchmark> benchmarks, Coordinator& coordinator, const Options& options,
               const LaunchInfo& launch, int min_rank_count);

}  // namespace mpisafe::bench
