// Checks MPI_Intercomm_create, whose two groups share no collective. Each group exchanges digests, the leaders then
// compare their tags by control messages, and each group exchanges digests again to learn its leader's result.
#pragma once

#include <mpi.h>

#include "safety/core/platform/call_site.hpp"

namespace mpisafe {

struct IntercommCreateArguments {
    MPI_Comm local;
    int leader;
    // The remaining arguments are significant only at the local leader.
    MPI_Comm bridge;
    int remote_leader;
    int tag;
};

// Call without the Lock.
int create_intercommunicator(const CallSite& site, const IntercommCreateArguments& arguments, MPI_Comm* child);

}  // namespace mpisafe
