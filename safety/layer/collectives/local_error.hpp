// Propagates an error that one rank found locally to the other ranks of a blocking collective.
#pragma once

#include <mpi.h>

#include "safety/core/platform/call_site.hpp"

namespace mpisafe {

// Raises `error_class` for a collective that this rank will not run, and returns it. If the handler is not fatal, the
// rank first joins the digest exchange with a mismatching digest, so that the other ranks do not hang. Call without the
// Lock.
int propagate_local_error(const CallSite& site, MPI_Comm handle, int error_class);

}  // namespace mpisafe
