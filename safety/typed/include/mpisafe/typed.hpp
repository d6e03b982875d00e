// Typed messages over MPI and UCX. See docs/typed.md.
#pragma once

#include "safety/typed/api/mpi_communicator.hpp"
#include "safety/typed/api/run.hpp"

#if MPISAFE_HAS_UCX
#include "safety/typed/api/ucx_communicator.hpp"
#endif
