#include "safety/layer/requests/request_table.hpp"

#include <array>

#include "safety/layer/requests/deferred_request_free.hpp"

namespace mpisafe {
namespace {

constexpr int never_sent_tag = 1;
constexpr int self_send_tag = 2;

}  // namespace

RequestTable::RequestTable() {
    PMPI_Irecv(nullptr, 0, MPI_BYTE, 0, never_sent_tag, process->self, &never_completing_);
    std::array<MPI_Request, 2> idle{};
    std::array<int, 2> unused{};
    for (MPI_Request& request : idle)
        PMPI_Ireduce(&unused[0], &unused[1], 0, MPI_INT, MPI_SUM, 0, process->self, &request);
    if (idle[0] == idle[1]) shared_ = idle[0];
    for (MPI_Request& request : idle) PMPI_Wait(&request, MPI_STATUS_IGNORE);
}

[[gnu::noinline]] MPI_Request RequestTable::make_unique_completed_request() {
    MPI_Request request = MPI_REQUEST_NULL;
    PMPI_Irecv(nullptr, 0, MPI_BYTE, 0, self_send_tag, process->self, &request);
    PMPI_Send(nullptr, 0, MPI_BYTE, 0, self_send_tag, process->self);
    return request;
}

MPI_Request RequestTable::completed() {
    MPI_Request request = MPI_REQUEST_NULL;
    PMPI_Irecv(nullptr, 0, MPI_BYTE, MPI_PROC_NULL, 0, process->self, &request);
    return request;
}

int RequestTable::start(CallContext& call, MPI_Request* handle, int (*start_untracked)(MPI_Request*)) {
    Request* operation = handle != nullptr ? find(*handle) : nullptr;
    if (operation == nullptr || operation->running || !operation->persistent) {
        const Unlock unlock;  // a persistent collective may call a reduction function
        return CallContext::take_deferred_error(start_untracked(handle));
    }
    const int code = CallContext::take_deferred_error(operation->start(call));
    operation->running = code == MPI_SUCCESS;
    // Open MPI replaces the handle of a buffered send whose previous message is still in flight.
    if (operation->handle != *handle) {
        remove(*operation);
        add_request(*operation, *handle = operation->handle);
    }
    return code;
}

void RequestTable::finish() {
    deferred_request_free.release();
    PMPI_Cancel(&never_completing_);
    PMPI_Wait(&never_completing_, MPI_STATUS_IGNORE);
}

}  // namespace mpisafe
