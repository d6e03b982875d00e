#include "safety/typed/api/communicator.hpp"

#include "safety/typed/engine/engine.hpp"
#include "safety/typed/transports/mpi_helpers.hpp"

namespace mpisafe::typed {
namespace {

// MPI_Finalize first deletes the attributes of MPI_COMM_SELF, while MPI still works.
int close_at_finalize(MPI_Comm /*comm*/, int key, void* communicator, void* /*state*/) {
    MPI_Comm_free_keyval(&key);
    try {
        static_cast<Communicator*>(communicator)->close();
        return MPI_SUCCESS;
    } catch (const std::exception&) {
        return MPI_ERR_OTHER;
    }
}

}  // namespace

Communicator::Communicator(std::unique_ptr<Transport> transport, Limits limits)
    : rank_(transport->rank()),
      size_(transport->size()),
      engine_(std::make_unique<detail::Engine>(std::move(transport), limits)),
      headerless_(engine_->context().headerless),
      finalize_key_(MPI_KEYVAL_INVALID) {
    detail::check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close_at_finalize, &finalize_key_, nullptr));
    detail::check_mpi(MPI_Comm_set_attr(MPI_COMM_SELF, finalize_key_, this));
}

Communicator::~Communicator() {
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (finalized == 0) MPI_Comm_delete_attr(MPI_COMM_SELF, finalize_key_);
}

std::size_t Communicator::close() { return engine_->close(); }

void Communicator::send_erased(const detail::SendBuffer& buffer, int dest, int tag) {
    engine_->sender().send(buffer, dest, tag);
}

Status Communicator::receive_erased(const detail::ReceiveBuffer& buffer, int source, int tag) {
    return engine_->receiver().receive(buffer, source, tag);
}

Status Communicator::resume_receive(const detail::ReceiveBuffer& buffer, ReceiveInfo info) {
    return engine_->receiver().adopt_completed_receive(buffer, info).wait();
}

detail::OperationHandle Communicator::start_send(const detail::SendBuffer& buffer, int dest, int tag) {
    return engine_->sender().start_send(buffer, dest, tag);
}

detail::OperationHandle Communicator::start_receive(const detail::ReceiveBuffer& buffer, int source, int tag) {
    return engine_->receiver().start_receive(buffer, source, tag);
}

}  // namespace mpisafe::typed
