#include "safety/layer/completion/completion.hpp"

#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "safety/layer/completion/freed_requests.hpp"
#include "safety/layer/completion/request_array.hpp"
#include "safety/layer/completion/untracked_requests.hpp"
#include "safety/layer/mpi/status.hpp"
#include "safety/layer/progress/blocking_wait.hpp"
#include "safety/layer/progress/stall_watchdog.hpp"
#include "safety/layer/receives/receive_verifier.hpp"
#include "safety/layer/requests/deferred_request_free.hpp"

namespace mpisafe::completion {
namespace {

// Null pointers are left for the library to reject.
template <class... Outputs>
bool is_tracked(int count, const MPI_Request* requests, const MPI_Status* statuses, Outputs*... outputs) {
    if (!active || count <= 0 || requests == nullptr || ((outputs == nullptr) || ...)) return false;
    if (statuses == nullptr && statuses != MPI_STATUS_IGNORE) return false;
    const Lock lock;
    if (count == 1) return receive_fifo->holds(*requests) || request_table->find(*requests) != nullptr;
    return !receive_fifo->empty() || !request_table->empty();
}

// Needed before a call that may complete its requests in any order.
void spill_fifo() {
    const Lock lock;
    receive_fifo->spill();
}

auto make_wait_describer(std::span<const MPI_Request> requests) {
    return [requests](std::vector<WaitCondition>& conditions) { RequestArray::describe_wait(requests, conditions); };
}

int finish(CallContext& call, int code) {
    freed_requests->poll();
    return call.finish(code);
}

template <class Attempt>
int try_once(const CallSite& site, int count, MPI_Request* requests, MPI_Status* statuses, Attempt attempt) {
    CallContext call(site);
    RequestArray request_array(call, count, requests, statuses);
    {
        const Lock lock;
        request_array.claim_fifo_requests();
        attempt(request_array);
        peers->read_arrived_packets();
        receive_verifier->resolve_all();
    }
    return finish(call, request_array.code());
}

template <class Attempt>
int try_until_complete(const CallSite& site, int count, MPI_Request* requests, MPI_Status* statuses, Attempt attempt) {
    CallContext call(site);
    RequestArray request_array(call, count, requests, statuses);
    request_array.claim_fifo_requests();
    wait_until([&] { return attempt(request_array); },
               make_wait_describer({requests, static_cast<std::size_t>(count)}));
    return finish(call, request_array.code());
}

// For the MPI_Request_get_status calls. The program may read a buffer once one says that its request is complete, so
// the checks cannot wait for the call that frees the request.
template <class Attempt>
int query_once(const CallSite& site, int count, const MPI_Request* requests, MPI_Status* statuses, Attempt attempt) {
    spill_fifo();
    boost::container::small_vector<MPI_Request, 16> copy(requests, requests + count);  // takes the proxy requests
    return try_once(site, count, copy.data(), statuses, [&](RequestArray& request_array) {
        request_array.keep_requests();
        attempt(request_array);
    });
}

// Open MPI's MPI_Waitall can hang on a request that has already failed. MPICH's MPI_Testall fails on partitioned ones.
constexpr bool can_test_all = is_open_mpi;

// Waits for the tracked requests one at a time, since each test of the whole array costs O(count). Then lets the
// library complete them all.
void await_and_complete(RequestArray& request_array, int count, const MPI_Request* requests,
                        UntrackedRequests& untracked) {
    const std::span<const MPI_Request> queued = request_array.claim_fifo_requests();
    int flag = 0;
    // Only a test or a wait notices that a request's peer has died.
    if (process->fault_tolerant) return wait_until([&] { return request_array.test_all(&flag); });
    const auto await = [&](MPI_Request request, auto is_finished) {
        for (BlockingWait waiting; !untracked.has_invalid_request() && !is_finished(); untracked.advance())
            waiting.pause(make_wait_describer({&request, 1}));
    };
    // Receives in the FIFO are polled only so that the deadlock detector knows which one the rank waits for.
    const auto await_queued = [&](MPI_Request request) {
        await(request, [&] {
            const Lock lock;
            return poll_unlocked([&] { return has_finished(request); });
        });
    };
    const auto complete_if_finished = [&] {
        const Lock lock;
        return can_test_all && request_array.test_all(&flag);
    };
    if (!can_test_all) {
        receive_fifo->for_each_last_equal_receive(queued, await_queued);
    } else if (!queued.empty()) {
        await_queued(queued.back());
        if (complete_if_finished()) return;
        std::ranges::for_each(queued, await_queued);
    }
    for (int next = 0;
         next < count && !untracked.has_invalid_request() && (process->threaded || !request_table->empty());) {
        await(requests[next], [&, first_pending = next] {
            const Lock lock;
            while (next < count && !request_array.is_pending(next)) ++next;
            return next != first_pending;
        });
    }
    if (complete_if_finished()) return;
    const Lock lock;
    request_array.wait_all(std::ssize(queued) != count);
}

int complete_all(CallContext& call, int count, MPI_Request* requests, MPI_Status* statuses,
                 UntrackedRequests& untracked) {
    RequestArray request_array(call, count, requests, statuses);
    await_and_complete(request_array, count, requests, untracked);
    return request_array.code();
}

// A long FIFO is completed in halves, so that checking overlaps with waiting.
int get_next_part_size(std::span<const MPI_Request> requests) {
    constexpr std::size_t min_part_size = 8;
    const Lock lock;
    const bool may_split = requests.size() >= 2 * min_part_size && !process->fault_tolerant && !receive_fifo->empty();
    const std::size_t queued = may_split ? receive_fifo->count_common_prefix(requests) : 0;
    return static_cast<int>(queued >= 2 * min_part_size ? queued / 2 : requests.size());
}

// Waits for the head of the FIFO. Returns false, with the request still valid, if it needs the general path.
bool wait_for_fifo_head(const CallSite& site, MPI_Request& request, MPI_Status* status) {
    CallContext call(site);
    const ScopedStatus kept(status);
    deferred_request_free.release();
    int error = MPI_SUCCESS;
    for (BlockingWait waiting; !has_finished(request, *kept, error);) waiting.pause(make_wait_describer({&request, 1}));
    if (error != MPI_SUCCESS || (*kept).MPI_ERROR != MPI_SUCCESS || !receive_fifo->complete(request, *kept))
        return false;
    deferred_request_free.keep(request);
    freed_requests->poll();
    return true;
}

}  // namespace

[[gnu::flatten]] int test(const CallSite& site, MPI_Request* request, int* flag, MPI_Status* status) {
    if (!is_tracked(1, request, status, flag)) return PMPI_Test(request, flag, status);
    return try_once(site, 1, request, status, [&](RequestArray& request_array) { request_array.test_one(flag); });
}

int test_any(const CallSite& site, int count, MPI_Request* requests, int* index, int* flag, MPI_Status* status) {
    if (!is_tracked(count, requests, status, index, flag)) return PMPI_Testany(count, requests, index, flag, status);
    spill_fifo();
    return try_once(site, count, requests, status,
                    [&](RequestArray& request_array) { request_array.test_any(index, flag); });
}

int test_some(const CallSite& site, int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses) {
    if (!is_tracked(count, requests, statuses, done, indices)) {
        return PMPI_Testsome(count, requests, done, indices, statuses);
    }
    spill_fifo();
    return try_once(site, count, requests, statuses,
                    [&](RequestArray& request_array) { request_array.test_some(done, indices); });
}

int test_all(const CallSite& site, int count, MPI_Request* requests, int* flag, MPI_Status* statuses) {
    if (!is_tracked(count, requests, statuses, flag)) return PMPI_Testall(count, requests, flag, statuses);
    return try_once(site, count, requests, statuses,
                    [&](RequestArray& request_array) { request_array.test_all(flag); });
}

[[gnu::flatten]] int wait(const CallSite& site, MPI_Request* request, MPI_Status* status) {
    int flag = 0;
    if (!is_tracked(1, request, status)) {
        if (!active) return PMPI_Wait(request, status);
        // Most untracked requests are eager sends. Any other is polled below, so that a long wait gets a stall warning.
        if (const int code = PMPI_Test(request, &flag, status); flag != 0 || code != MPI_SUCCESS) return code;
    }
    if (!process->threaded && !process->fault_tolerant && receive_fifo->starts_with(*request) &&
        wait_for_fifo_head(site, *request, status)) [[likely]] {
        return MPI_SUCCESS;
    }
    return try_until_complete(site, 1, request, status,
                              [&](RequestArray& request_array) { return request_array.test_one(&flag); });
}

int wait_any(const CallSite& site, int count, MPI_Request* requests, int* index, MPI_Status* status) {
    if (!is_tracked(count, requests, status, index))
        return stall_watchdog.watch<PMPI_Waitany>(site, StallWatchdog::unknown_peers, count, requests, index, status);
    spill_fifo();
    int flag = 0;
    return try_until_complete(site, count, requests, status,
                              [&](RequestArray& request_array) { return request_array.test_any(index, &flag); });
}

int wait_some(const CallSite& site, int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses) {
    if (!is_tracked(count, requests, statuses, done, indices)) {
        return stall_watchdog.watch<PMPI_Waitsome>(site, StallWatchdog::unknown_peers, count, requests, done, indices,
                                                   statuses);
    }
    spill_fifo();
    return try_until_complete(site, count, requests, statuses,
                              [&](RequestArray& request_array) { return request_array.test_some(done, indices); });
}

int wait_all(const CallSite& site, int count, MPI_Request* requests, MPI_Status* statuses) {
    if (!is_tracked(count, requests, statuses))
        return stall_watchdog.watch<PMPI_Waitall>(site, StallWatchdog::unknown_peers, count, requests, statuses);
    CallContext call(site);
    const bool ignored = statuses == MPI_STATUSES_IGNORE;
    UntrackedRequests untracked({requests, requests + count});
    int code = MPI_SUCCESS;
    for (int done = 0, part = 0; done < count; done += part) {
        part = get_next_part_size({requests + done, requests + count});
        const int result = complete_all(call, part, requests + done, ignored ? statuses : statuses + done, untracked);
        if (result == MPI_SUCCESS && code == MPI_SUCCESS) [[likely]]
            continue;
        if (result != MPI_SUCCESS && get_error_class(result) != MPI_ERR_IN_STATUS) return call.finish(result);
        // With MPI_ERR_IN_STATUS, every status must have its error field set.
        const int first = code == MPI_SUCCESS ? 0 : done;
        const int end = result == MPI_SUCCESS ? done + part : done;
        for (int index = first; index < end && !ignored; ++index) statuses[index].MPI_ERROR = MPI_SUCCESS;
        if (code == MPI_SUCCESS) code = result;
    }
    return finish(call, untracked.restore_statuses(code, statuses));
}

int get_status(const CallSite& site, MPI_Request request, int* flag, MPI_Status* status) {
    // An empty status has no error, but Open MPI leaves the field as it was.
    if (request == MPI_REQUEST_NULL && status != nullptr && status != MPI_STATUS_IGNORE)
        status->MPI_ERROR = MPI_SUCCESS;
    if (!is_tracked(1, &request, status, flag)) return PMPI_Request_get_status(request, flag, status);
    return query_once(site, 1, &request, status, [&](RequestArray& request_array) {
        request_array.test_one(
            flag, [](MPI_Request* one, auto... results) { return PMPI_Request_get_status(*one, results...); });
    });
}

#if MPI_VERSION > 4 || (MPI_VERSION == 4 && MPI_SUBVERSION >= 1)
int get_status_any(const CallSite& site, int count, MPI_Request* requests, int* index, int* flag, MPI_Status* status) {
    const RequestArray::TestAny query = [](auto... arguments) { return PMPI_Request_get_status_any(arguments...); };
    if (!is_tracked(count, requests, status, index, flag)) return query(count, requests, index, flag, status);
    return query_once(site, count, requests, status,
                      [&](RequestArray& request_array) { request_array.test_any(index, flag, query); });
}

int get_status_some(const CallSite& site, int count, MPI_Request* requests, int* done, int* indices,
                    MPI_Status* statuses) {
    const RequestArray::TestSome query = [](auto... arguments) { return PMPI_Request_get_status_some(arguments...); };
    if (!is_tracked(count, requests, statuses, done, indices)) return query(count, requests, done, indices, statuses);
    return query_once(site, count, requests, statuses,
                      [&](RequestArray& request_array) { request_array.test_some(done, indices, query); });
}

int get_status_all(const CallSite& site, int count, MPI_Request* requests, int* flag, MPI_Status* statuses) {
    const RequestArray::TestAll query = [](auto... arguments) { return PMPI_Request_get_status_all(arguments...); };
    if (!is_tracked(count, requests, statuses, flag)) return query(count, requests, flag, statuses);
    return query_once(site, count, requests, statuses,
                      [&](RequestArray& request_array) { request_array.test_all(flag, query); });
}
#endif

}  // namespace mpisafe::completion
