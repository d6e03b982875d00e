#include "safety/layer/p2p/blocking_receive.hpp"

#include "safety/layer/mpi/ulfm.hpp"

namespace mpisafe {

[[gnu::noinline]] int complete_and_check(CallContext& call, ResolvedHandles objects, std::uint64_t count,
                                         Envelope pattern, MPI_Request request, MPI_Status& status, int error) {
    if (request != MPI_REQUEST_NULL) {
        const int code = CallContext::take_deferred_error(PMPI_Wait(&request, &status));
        if (code != MPI_SUCCESS) error = code;
    }
    ImmediateReceive operation(*objects.communicator);
    operation.expect(call.site(), objects.type->signature.times(count));
    operation.enter(pattern, MPI_REQUEST_NULL);
    operation.record_status(status, error);
    return operation.complete(call, status, error);
}

[[gnu::noinline]] bool try_cancel_receive(MPI_Request& request, MPI_Status& status, int& error) {
    PMPI_Cancel(&request);
    overrun_guard->clear_capacity();
    error = PMPI_Wait(&request, &status);
    return was_cancelled(status);
}

[[gnu::noinline]] bool test_blocking_receive(CallContext& call, MPI_Request& request, MPI_Status& status, int& error,
                                             bool may_unlock) {
    int done = 0;
    const auto test = [&] { return CallContext::take_deferred_error(PMPI_Test(&request, &done, &status)); };
    error = may_unlock ? poll_unlocked(test) : test();
    if (done != 0 || error == MPI_SUCCESS) return done != 0;
    // After a process failure a non-blocking wildcard receive stays pending, but a blocking one must return.
    const int failure = ulfm::as_blocking(error);
    if (request == MPI_REQUEST_NULL || try_cancel_receive(request, status, error)) call.replace_error(error = failure);
    return true;
}

}  // namespace mpisafe
