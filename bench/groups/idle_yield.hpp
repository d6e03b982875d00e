// Lets hundreds of ranks share a few processors.
#pragma once

namespace mpisafe::bench {

// Libraries poll with short sleeps in MPI_Init and MPI_Finalize. A coarse timer slack lengthens those sleeps.
void set_coarse_timer_slack(bool coarse);

// Whether a rank that waits inside UCX calls sched_yield(), as Open MPI does and MPICH does not. Initially true.
void set_yield_when_idle(bool yield);

}  // namespace mpisafe::bench
