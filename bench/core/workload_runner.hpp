// The interface through which Measurement runs a workload on all ranks. Tests implement it without MPI.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "bench/sampling/rounds.hpp"

namespace mpisafe::bench {

// See Workload, in bench/mpi/workload.hpp.
struct WorkloadInfo {
    bool has_safe_variant = false;  // on every rank
    int messages_per_step;
    int step_multiple;
};

// Covers the time since prepare().
struct ValidationResult {
    bool payloads_valid = true;  // on every rank, in every variant
    bool cores_shared = false;   // on any rank
};

class WorkloadRunner {
public:
    virtual ~WorkloadRunner() = default;

    // Creates the workload of the benchmark at `index` in the program's list.
    virtual WorkloadInfo prepare(std::size_t index) = 0;

    // Runs `step_count` steps of each variant in `order`. Returns the slowest rank's seconds for each.
    virtual std::vector<double> time_variants(std::span<const Variant> order, int step_count) = 0;

    virtual ValidationResult validate() = 0;
};

}  // namespace mpisafe::bench
