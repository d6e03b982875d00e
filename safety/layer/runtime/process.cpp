// Queries the process's MPI properties and creates the layer's communicators.
#include "safety/layer/runtime/process.hpp"

#include <climits>

#include "safety/layer/mpi/ulfm.hpp"
#include "safety/layer/runtime/interposition.hpp"

namespace mpisafe {

Process::Process(const CallSite& init) : settings(Settings::from_environment()), started_at(init) {
    PMPI_Query_thread(&thread_level);
    threaded = thread_level == MPI_THREAD_MULTIPLE || has_threaded_session;
    are_completions_interposed =
        are_functions_interposed({"MPI_Wait", "MPI_Waitany", "MPI_Waitsome", "MPI_Waitall", "MPI_Test", "MPI_Testany",
                                  "MPI_Testsome", "MPI_Testall", "MPI_Request_get_status", "MPI_Request_free"},
                                 "mpi_wait");
    int* bound = nullptr;
    int found = 0;
    PMPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&bound), &found);
    tag_upper_bound = found != 0 ? *bound : INT_MAX;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    PMPI_Comm_group(MPI_COMM_WORLD, &world_group);
    PMPI_Comm_dup(MPI_COMM_WORLD, &world);
    fault_tolerant = ulfm::is_enabled();
    if (fault_tolerant) PMPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    PMPI_Comm_dup(MPI_COMM_SELF, &self);
    PMPI_Comm_set_errhandler(self, MPI_ERRORS_ARE_FATAL);
}

}  // namespace mpisafe
