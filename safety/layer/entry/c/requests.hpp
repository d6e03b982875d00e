// Handlers of the calls that start, complete, cancel and free requests.
#pragma once

#include "safety/layer/completion/completion.hpp"
#include "safety/layer/completion/freed_requests.hpp"
#include "safety/layer/completion/test_fast_path.hpp"
#include "safety/layer/entry/c/array_arguments.hpp"
#include "safety/layer/p2p/send.hpp"
#include "safety/layer/receives/receive_fifo.hpp"

namespace mpisafe::handlers {
namespace {

int validate_and_run_locked(const CallSite& site, auto action) {
    const int error = validate_calling_thread(site);
    return error != MPI_SUCCESS ? error : run_locked(site, action);
}

// `requests` are those that `Completion` may free.
template <auto Completion, class... Arguments>
int complete(const CallSite& site, std::span<const MPI_Request> requests, Arguments... arguments) {
    if (const int error = validate_calling_thread(site)) return error;
    return eager_send_counter.count_ended_by(requests, requests, [&] { return Completion(site, arguments...); });
}

template <auto Completion, class... Outputs>
int complete_array(const CallSite& site, int count, MPI_Request* requests, Outputs... outputs) {
    return complete<Completion>(site, make_span(requests, count), count, requests, outputs...);
}

int test(const CallSite& site, MPI_Request* request, int* flag, MPI_Status* status) {
    if (const int index = 0; test_fast_path::can_use_fast_path(1, request, &index, flag, status)) [[likely]] {
        return test_fast_path::poll(site, 1, request, &index, flag, status,
                                    [&](MPI_Status* output) { return PMPI_Test(request, flag, output); });
    }
    return complete<completion::test>(site, make_span(request, 1), request, flag, status);
}

int test_any(const CallSite& site, int count, MPI_Request* requests, int* index, int* flag, MPI_Status* status) {
    if (test_fast_path::can_use_fast_path(count, requests, index, flag, status)) [[likely]] {
        return test_fast_path::poll(site, count, requests, index, flag, status, [&](MPI_Status* output) {
            return PMPI_Testany(count, requests, index, flag, output);
        });
    }
    return complete_array<completion::test_any>(site, count, requests, index, flag, status);
}

// The arrays of MPI_Request_get_status_all, _any and _some became const in MPI 5.0.
using QueriedRequest = std::conditional_t<(MPI_VERSION > 4), const MPI_Request, MPI_Request>;

template <auto GetStatuses, class... Outputs>
int get_statuses(const CallSite& site, int count, const MPI_Request* requests, Outputs... outputs) {
    return complete<GetStatuses>(site, {}, count, const_cast<MPI_Request*>(requests), outputs...);
}

int start(const CallSite& site, MPI_Request* request) {
    return validate_and_run_locked(site,
                                   [&](CallContext& call) { return request_table->start(call, request, PMPI_Start); });
}

int start_all(const CallSite& site, int count, MPI_Request* requests) {
    if (!active || count <= 0 || requests == nullptr) return PMPI_Startall(count, requests);
    return validate_and_run_locked(site, [&](CallContext& call) {
        // Open MPI diagnoses an invalid handle in MPI_Startall, but crashes on it in MPI_Start.
        const auto start_untracked = [](MPI_Request* request) { return PMPI_Startall(1, request); };
        int code = MPI_SUCCESS;
        for (int i = 0; i < count && code == MPI_SUCCESS; ++i)
            code = request_table->start(call, &requests[i], start_untracked);
        return code;
    });
}

int register_generalized_request(int code, const MPI_Request* request) {
    if (code == MPI_SUCCESS) track_generalized_request(*request);
    return code;
}

int cancel(const CallSite& site, MPI_Request* request) {
    if (!active || request == nullptr || *request == MPI_REQUEST_NULL || *request == MPI_Request{})
        return PMPI_Cancel(request);
    return validate_and_run_locked(site, [&](CallContext& /*call*/) {
        if (receive_fifo->holds(*request)) receive_fifo->spill();
        MPI_Request handle = *request;
        if (Request* tracked = request_table->find_for_cancel(handle))
            return CallContext::take_deferred_error(tracked->cancel());
        // An untracked request is taken for an eager send, unless the library rejects the handle.
        Request& send = *new SendRequest;
        request_table->add_request(send, handle);
        const int error = CallContext::take_deferred_error(send.cancel());
        if (error == MPI_SUCCESS)
            eager_send_counter.ended(1);
        else if (Request* rejected = request_table->find(handle))
            request_table->destroy(*rejected);
        return error;
    });
}

int free_request(const CallSite& site, MPI_Request* request) {
    if (const int error = validate_calling_thread(site)) return error;
    return active && request != nullptr ? freed_requests->free_request(request) : PMPI_Request_free(request);
}

}  // namespace
}  // namespace mpisafe::handlers
