// Checks MPI_Comm_create_group. Only the members of `group` call it, so there is no communicator for a digest exchange.
// They compare hashes of `group` and `tag` by control messages instead, in O(log P) dissemination rounds.
#pragma once

#include <mpi.h>

#include "safety/core/platform/call_site.hpp"

namespace mpisafe {

// Call without the Lock.
int create_subgroup_communicator(const CallSite& site, MPI_Comm handle, MPI_Group group, int tag, MPI_Comm* child);

}  // namespace mpisafe
