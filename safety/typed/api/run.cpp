#include "safety/typed/api/run.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace mpisafe::typed {

int run(int& argc, char**& argv, const std::function<int(MpiCommunicator&)>& body, Limits limits) {
    MPI_Init(&argc, &argv);
    MpiCommunicator world(MPI_COMM_WORLD, limits);
    int status = 0;
    try {
        status = world.agree_exit_status(body(world));
    } catch (const std::exception& error) {
        std::fprintf(stderr, "rank %d: %s\n", world.rank(), error.what());
        std::fflush(nullptr);
        usleep(100'000);  // launchers discard output that they have not yet forwarded when a job aborts
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
        std::_Exit(EXIT_FAILURE);  // some libraries return from MPI_Abort
    }
    world.close();
    MPI_Finalize();
    return status;
}

}  // namespace mpisafe::typed
