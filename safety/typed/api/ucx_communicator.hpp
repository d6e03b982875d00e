#pragma once

#include <mpi.h>

#include "safety/typed/api/communicator.hpp"

namespace mpisafe::typed {

// Point-to-point messages over UCX. MPI is used only to exchange the addresses of the ranks of `comm`. Construction is
// collective.
class UcxCommunicator : public Communicator {
public:
    explicit UcxCommunicator(MPI_Comm comm = MPI_COMM_WORLD, Limits limits = {});
};

}  // namespace mpisafe::typed
