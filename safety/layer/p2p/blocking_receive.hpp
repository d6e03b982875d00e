// Blocking receives. They poll, so that they can be cancelled for OverrunGuard and the rank can answer control
// messages.
#pragma once

#include "safety/layer/completion/freed_requests.hpp"
#include "safety/layer/objects/handle_use.hpp"
#include "safety/layer/progress/blocking_wait.hpp"
#include "safety/layer/receives/receive_request.hpp"
#include "safety/layer/requests/deferred_request_free.hpp"

namespace mpisafe {

// Cancels a posted receive. Returns false if it has already matched a message, which `status` and `error` describe.
bool try_cancel_receive(MPI_Request& request, MPI_Status& status, int& error);

// Tests a blocking receive's request, which is the only way to notice that a peer has died.
bool test_blocking_receive(CallContext& call, MPI_Request& request, MPI_Status& status, int& error, bool may_unlock);

template <class Count>
auto make_wait_describer(const CallSite& site, const ResolvedHandles& objects, const ReceiveArguments<Count>& receive) {
    return [&](std::vector<WaitCondition>& conditions) {
        conditions.push_back(WaitCondition::message(*objects.communicator, receive.rank, receive.tag, site));
    };
}

// The general path for a completed request that try_match_fast() has rejected.
int complete_and_check(CallContext& call, ResolvedHandles objects, std::uint64_t count, Envelope pattern,
                       MPI_Request request, MPI_Status& status, int error);

// The fast path. Posts the receive at once unless OverrunGuard needs a probe, and keeps the Lock until another thread
// waits for it. Returns false if nothing was received. `request` is then null, or with threads may still be posted,
// with its capacity published.
template <class Count>
bool receive_preposted(CallContext& call, const ResolvedHandles& objects, const ReceiveArguments<Count>& receive,
                       MPI_Status& status, int& code, MPI_Request& request) {
    Communicator& communicator = *objects.communicator;
    const std::uint64_t capacity = objects.type->bytes * receive.count;
    if (!overrun_guard->publish_capacity(communicator, receive.rank, receive.tag, capacity)) return false;
    code = CallContext::take_deferred_error(receive.pass_to(PmpiFunctions<Count>::irecv, &request));
    if (code != MPI_SUCCESS) [[unlikely]] {
        overrun_guard->clear_capacity();
        request = MPI_REQUEST_NULL;
        return false;
    }
    deferred_request_free.release();
    // A signature update arrives just before its message, and prefetching it hides the cache miss.
    const Peer* sender = communicator.find_peer(receive.rank);
    const auto finished = [&] {
        return process->fault_tolerant ? test_blocking_receive(call, request, status, code, false)
                                       : has_finished(request, status, code);
    };
    for (BlockingWait waiting; !finished(); waiting.pause(make_wait_describer(call.site(), objects, receive))) {
        if (overrun_guard->must_cancel(capacity) || process->lock_waiter_count != 0) [[unlikely]] {
            if (process->threaded || try_cancel_receive(request, status, code)) return false;
            break;
        }
        if (sender == nullptr) continue;
        sender->channel.prefetch();
        sender->channel.prefetch(1);  // its reader also looks whether there is another
    }
    overrun_guard->clear_capacity();
    if (code == MPI_SUCCESS && (request == MPI_REQUEST_NULL || status.MPI_ERROR == MPI_SUCCESS)) [[likely]] {
        receive_fifo->spill_if_may_match(communicator.id, {status.MPI_SOURCE, status.MPI_TAG});
        if (try_match_fast(communicator, *objects.type, receive.count, status, call.site())) [[likely]] {
            deferred_request_free.keep(request);
            // In an attribute callback, the request must not outlive its communicator.
            if (!communicator.alive) [[unlikely]]
                deferred_request_free.release();
            return true;
        }
    }
    code = complete_and_check(call, objects, receive.count, {receive.rank, receive.tag}, request, status, code);
    return true;
}

// Waits for a receive that is in ReceiveMatcher, checks it, and destroys it under the Lock.
template <class Describe>
int await_receive(CallContext& call, std::optional<ImmediateReceive>& operation, MPI_Status& status,
                  Describe describe) {
    int code = MPI_SUCCESS;
    wait_until(
        [&] {
            operation->is_in_library = true;
            const bool has_ended = test_blocking_receive(call, operation->handle, status, code, true);
            operation->is_in_library = false;
            if (!has_ended) return false;
            operation->record_status(status, code);
            code = operation->complete(call, status, code);
            operation.reset();
            return true;
        },
        describe);
    return code;
}

// The general path. On Open MPI it probes first, so that the message cannot overrun the buffer.
template <class Count>
[[gnu::noinline]] int receive_after_probe(CallContext& call, ResolvedHandles objects, ReceiveArguments<Count> receive,
                                          MPI_Status& status) {
    std::optional<ImmediateReceive> operation;
    int code = MPI_SUCCESS;
    int flag = 0;
    wait_until(
        [&] {
            if (truncation_overruns_buffer) {
                code = probe_then_lock(receive.rank, receive.tag, receive.communicator, &flag, [&] {
                    return PMPI_Iprobe(receive.rank, receive.tag, receive.communicator, &flag, &status);
                });
                if (flag == 0) return code != MPI_SUCCESS;
            }
            operation.emplace(*objects.communicator).expect(call.site(), objects.type->signature.times(receive.count));
            code = operation->post(receive, truncation_overruns_buffer ? &status : nullptr);
            if (code != MPI_SUCCESS) operation.reset();
            return true;
        },
        make_wait_describer(call.site(), objects, receive));
    return code != MPI_SUCCESS
               ? code
               : await_receive(call, operation, status, make_wait_describer(call.site(), objects, receive));
}

// The fast path under MPI_THREAD_MULTIPLE, until a second thread calls MPI. Returns false if nothing was received and
// nothing is posted.
template <class Count>
[[gnu::noinline]] bool receive_as_single_caller(CallContext& call, ResolvedHandles objects,
                                                ReceiveArguments<Count> receive, MPI_Status& status, int& code) {
    std::optional<ImmediateReceive> operation;
    {
        const Lock lock;
        if (!process->may_poll_under_lock()) return false;
        MPI_Request pending = MPI_REQUEST_NULL;
        if (receive_preposted(call, objects, receive, status, code, pending)) return true;
        if (pending == MPI_REQUEST_NULL) return false;
        operation.emplace(*objects.communicator).expect(call.site(), objects.type->signature.times(receive.count));
        operation->enter({receive.rank, receive.tag}, operation->handle = pending);
        // try_cancel_receive() would wait under the Lock for a matched message, whose sender may be slow.
        if (truncation_overruns_buffer) {
            operation->cancel();
            overrun_guard->clear_capacity();
        }
    }
    code = await_receive(call, operation, status, make_wait_describer(call.site(), objects, receive));
    return !truncation_overruns_buffer || code != MPI_SUCCESS || !was_cancelled(status);
}

template <class Count>
int checked_receive(CallContext& call, const ResolvedHandles& objects, const ReceiveArguments<Count>& receive,
                    MPI_Status* status) {
    const ScopedStatus kept(status);
    int code = MPI_SUCCESS;
    MPI_Request pending = MPI_REQUEST_NULL;
    const bool received = process->settings.uses_fast_paths &&
                          (process->threaded ? receive_as_single_caller(call, objects, receive, *kept, code)
                                             : receive_preposted(call, objects, receive, *kept, code, pending));
    if (!received) [[unlikely]]
        code = receive_after_probe(call, objects, receive, *kept);
    freed_requests->poll();
    return code;
}

template <class Count>
[[gnu::noinline]] ResolvedHandles resolve_locked(ReceiveArguments<Count> receive, HandleUse& use) {
    const Lock lock;
    const ResolvedHandles objects = resolve(receive);
    use.hold(objects.communicator, objects.type);
    return objects;
}

template <class Count>
int blocking_receive(const CallSite& site, const ReceiveArguments<Count>& receive, MPI_Status* status) {
    HandleUse use;
    ResolvedHandles objects = try_validate_unlocked(receive);
    if (!objects) [[unlikely]] {
        if (const int error = validate_p2p_arguments(site, receive, BufferAccessTime::at_call)) return error;
        if (!active) return receive.pass_to(PmpiFunctions<Count>::recv, status);
        objects = resolve_locked(receive, use);
    }
    if (!objects || (status == nullptr && status != MPI_STATUS_IGNORE)) [[unlikely]] {
        count_unchecked(receive.rank);
        return receive.pass_to(PmpiFunctions<Count>::recv, status);
    }
    CallContext call(site);
    return call.finish(checked_receive(call, objects, receive, status));
}

}  // namespace mpisafe
