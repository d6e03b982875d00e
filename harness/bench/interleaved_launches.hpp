// Times what cannot be switched on and off inside a launch: start-up, and external checkers. Each variant of a
// round is a separate launch.
#pragma once

#include "harness/bench/paired_launches.hpp"

namespace mpisafe {

// If any launch fails, the sweep produces no rows. Throws Interrupted.
void run_interleaved_launches(BenchmarkContext& context, const Mpi& mpi, const Sweep& sweep);

}  // namespace mpisafe
