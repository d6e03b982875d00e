// Checks at startup that the job can run under this layer. Each check aborts the job only on conclusive evidence.
#pragma once

#include "safety/core/reporting/reporter.hpp"

namespace mpisafe {

// Exits if the settings are invalid. Does nothing if `rank_info` has no rank and the reporter has already started.
void start_reporter(const RankInfo& rank_info = {});

void declare_session_unchecked();

// Call before PMPI_Init. Exits if the program was built for a different MPI ABI.
void require_own_mpi();

// The layer's first communication. Returns once every rank of MPI_COMM_WORLD has shown that it runs the layer.
void verify_all_ranks_interposed(const RankInfo& rank_info, double seconds_before_note);

}  // namespace mpisafe
