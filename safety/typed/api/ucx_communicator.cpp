#include "safety/typed/api/ucx_communicator.hpp"

#include "safety/typed/transports/ucx_transport.hpp"

namespace mpisafe::typed {

UcxCommunicator::UcxCommunicator(MPI_Comm comm, Limits limits)
    : Communicator(std::make_unique<UcxTransport>(comm), limits) {}

}  // namespace mpisafe::typed
