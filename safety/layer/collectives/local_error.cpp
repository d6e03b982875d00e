#include "safety/layer/collectives/local_error.hpp"

#include "safety/layer/collectives/collective.hpp"
#include "safety/layer/runtime/raise_error.hpp"

namespace mpisafe {

int propagate_local_error(const CallSite& site, MPI_Comm handle, int error_class) {
    error_handlers::abort_if_fatal(handle, error_class);
    check_collective(site, "a collective with an invalid argument", handle, BufferAccessTime::at_start,
                     [](CollectiveArguments& /*call*/) {});
    return error_handlers::raise_in_communicator(handle, error_class);
}

}  // namespace mpisafe
