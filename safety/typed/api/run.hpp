#pragma once

#include <functional>

#include "safety/typed/api/mpi_communicator.hpp"

namespace mpisafe::typed {

// Initializes MPI, calls `body` with a communicator for MPI_COMM_WORLD, finalizes MPI, and returns the result of
// agree_exit_status(). If `body` throws, prints the exception and aborts the job with status 1, since peers may be
// waiting for this rank.
int run(int& argc, char**& argv, const std::function<int(MpiCommunicator&)>& body, Limits limits = {});

}  // namespace mpisafe::typed
