#include "safety/layer/object_free/object_free.hpp"

#include "safety/layer/completion/freed_requests.hpp"
#include "safety/layer/objects/handle_registration.hpp"
#include "safety/layer/objects/handle_use.hpp"
#include "safety/layer/receives/receive_fifo.hpp"

namespace mpisafe {
namespace {

void release_retained_requests() {
    {
        const Lock lock;
        deferred_request_free.release();
        receive_fifo->spill();  // receives completed in the FIFO would defer their request frees
        // A pending request may now hold the last reference.
        if (!request_table->empty()) expect_callbacks();
    }
    freed_requests->poll();
}

template <class Free>
int free_communicator_with(MPI_Comm* handle, Free free) {
    unregister_handle(&Handles::communicators, handle);
    if (!active || handle == nullptr) return free(nullptr);
    release_retained_requests();
    MPI_Comm freed = *handle;
    Communicator* communicator = nullptr;
    {
        const Lock lock;
        communicator = communicators->begin_free(freed);
        if (communicator != nullptr) HandleUse::pin_if_used(*communicator);
    }
    const int code = free(communicator);
    if (communicator == nullptr) return code;
    const Lock lock;
    if (code == MPI_SUCCESS || *handle != freed) {
        communicators->release_freed(freed);
    } else {
        communicators->cancel_free(freed);
    }
    return code;
}

}  // namespace

int free_communicator(MPI_Comm* handle) {
    return free_communicator_with(handle, [&](const Communicator* /*communicator*/) { return PMPI_Comm_free(handle); });
}

int disconnect_communicator(MPI_Comm* handle) {
    return free_communicator_with(handle, [&](const Communicator* communicator) {
        if (communicator != nullptr) freed_requests->wait_for(*communicator);
        return PMPI_Comm_disconnect(handle);
    });
}

int free_datatype(MPI_Datatype* handle) {
    unregister_handle(&Handles::types, handle);
    if (active) {
        release_retained_requests();
        const Lock lock;
        datatypes->before_free(*handle);
    }
    return PMPI_Type_free(handle);
}

int free_operation(MPI_Op* handle) {
    unregister_handle(&Handles::operations, handle);
    if (active && handle != nullptr && *handle != MPI_OP_NULL) {
        const Lock lock;
        if (HandleUse::defer_free_if_used(*handle)) {
            *handle = MPI_OP_NULL;
            return MPI_SUCCESS;
        }
    }
    return PMPI_Op_free(handle);
}

}  // namespace mpisafe
