// Checks the order of collective calls on a window or a file, which is independent of the order on its communicator.
// The ranks exchange digests in an object context: a copy of the Communicator that has no MPI_Comm in the library.
#pragma once

#include "safety/layer/collectives/collective_arguments.hpp"

namespace mpisafe {

// Call under the Lock, right after the collective on `parent` that created the object.
CommunicatorPtr create_object_context(Communicator& parent, const char* made_by);

// Waits for all ranks, and returns an error class if some made a call other than `name`. Runs no error handler. Call
// without the Lock.
int check_collective_order(Communicator& object_context, const CallSite& site, CallName name);

}  // namespace mpisafe
