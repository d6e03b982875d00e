// Non-blocking and persistent receives. Each is posted to the library with the program's arguments, and checked when it
// completes.
#pragma once

#include <memory>
#include <optional>

#include "safety/layer/mpi/pmpi_functions.hpp"
#include "safety/layer/receives/receive_fifo.hpp"
#include "safety/layer/requests/request_table.hpp"
#include "safety/layer/runtime/packed_buffer.hpp"
#include "safety/layer/support/pool.hpp"
#include "safety/layer/validation/p2p_arguments.hpp"

namespace mpisafe {

class ReceiveRequest : public Request {
public:
    explicit ReceiveRequest(Communicator& communicator) {
        posted_receive_.owner = this;
        posted_receive_.communicator = &communicator;
    }
    ~ReceiveRequest() override { receive_matcher->remove_posted(posted_receive_); }

    // A blocking receive passes no `buffer`, since no other call of its thread can overlap it.
    void expect(const CallSite& site, const Signature& expected, Footprint buffer = {}) {
        posted_receive_.site = claim.site = site;
        posted_receive_.expected = expected;
        claim.footprint = std::move(buffer);
    }
    void expect(const CallSite& site, const void* buffer, MPI_Count count, const Datatype& type) {
        expect(site, type.signature.times(count), type.layout().of(count, get_address(buffer)));
    }
    std::uint64_t capacity() const { return posted_receive_.expected.bytes(); }

    // Appends the receive to the matching order.
    void enter(Envelope pattern, MPI_Request request) {
        receive_fifo->spill();
        receive_matcher->post(posted_receive_, pattern, request);
        pending_receive_buffers->hold(claim);
    }

    // Posts the receive as `handle`. `probed`, unless null, is the status of the message that it will match.
    template <class Count>
    int post(ReceiveArguments<Count> receive, const MPI_Status* probed) {
        if (probed != nullptr) {
            receive.rank = probed->MPI_SOURCE;
            receive.tag = probed->MPI_TAG;
        }
        const bool is_too_long = probed != nullptr && get_received_bytes(*probed) > capacity();
        const int code = is_too_long
                             ? post_to_sink(*probed, &handle)
                             : CallContext::take_deferred_error(receive.pass_to(PmpiFunctions<Count>::irecv, &handle));
        if (code == MPI_SUCCESS) enter({receive.rank, receive.tag}, handle);
        return code;
    }

    // Posts without waiting. If a message that would overrun the buffer has already arrived, it goes to a sink.
    template <class Count>
    int post_with_overrun_check(const ReceiveArguments<Count>& receive) {
        MPI_Status probed;
        return post(receive, probe_for_overrun({receive.rank, receive.tag}, probed) ? &probed : nullptr);
    }

    // Records the status if the receive is complete, and leaves the request valid for the program.
    virtual bool peek();
    bool has_received() final {
        return (posted_receive_.state != PostedReceive::State::waiting || peek()) &&
               posted_receive_.state == PostedReceive::State::arrived;
    }

    int cancel() override;
    void record_status(const MPI_Status& status, int error) override { posted_receive_.record_status(status, error); }
    int complete(CallContext& call, MPI_Status& status, int error) override;
    bool describe_wait(std::vector<WaitCondition>& conditions) const override;
    bool may_take(std::uint64_t communicator, int source, int tag) const final {
        return running && posted_receive_.communicator->id == communicator &&
               posted_receive_.pattern.matches({source, tag});
    }
    bool has_uncounted(std::uint64_t communicator, int source, int tag) final;
    void record_lost_status() final;
    const Communicator* receives_on() const final { return posted_receive_.communicator.get(); }

protected:
    bool probe_for_overrun(Envelope pattern, MPI_Status& probed);
    // The sink is a buffer of the layer's own, into which a message that is too long is received and then dropped.
    PackedBuffer& allocate_sink(std::uint64_t bytes);
    int post_to_sink(const MPI_Status& probed, MPI_Request* request);
    void reset();

    PostedReceive posted_receive_;

private:
    std::unique_ptr<PackedBuffer> sink_;
    std::optional<int> check_result_;
};

class ImmediateReceive final : public ReceiveRequest, public Pooled<ImmediateReceive> {
public:
    using ReceiveRequest::ReceiveRequest;
};

class PersistentReceive final : public ReceiveRequest {
public:
    PersistentReceive(Communicator& communicator, Envelope pattern) : ReceiveRequest(communicator), pattern_(pattern) {}

    int start(CallContext& call) override;
    MPI_Request get_proxy_request() override { return posted_receive_.request; }
    bool is_finished() override { return is_newer_mpich ? peek() : ReceiveRequest::is_finished(); }

    // From MPICH 4.1 on, MPI_Request_get_status makes a persistent request inactive, so the result is kept for the
    // wait.
    bool peek() override;
    void record_status(const MPI_Status& status, int error) override;
    int complete(CallContext& call, MPI_Status& status, int error) override;

private:
    struct Result {
        MPI_Status status;
        int error;
    };

    std::optional<Result> kept_;
    Envelope pattern_;
};

// Runs `probe`, which must be atomic with what follows it under the Lock. A probe that finds nothing makes progress,
// so with threads another is tried first without the Lock.
template <class Probe>
int probe_then_lock(int source, int tag, MPI_Comm communicator, int* flag, Probe probe) {
    if (!process->may_poll_under_lock() && flag != nullptr) {
        const int code = CallContext::take_deferred_error(
            poll_unlocked([&] { return PMPI_Iprobe(source, tag, communicator, flag, MPI_STATUS_IGNORE); }));
        if (code != MPI_SUCCESS || *flag == 0) return code;
    }
    return CallContext::take_deferred_error(probe());
}

// Counts an unchecked receive.
inline void count_unchecked(int source) {
    const Lock lock;
    if (source != MPI_PROC_NULL) ++process->unchecked;
}

// Posts `operation` and returns its handle in `request`. On failure, deletes it.
template <class Count>
[[gnu::noinline]] int start_indexed_receive(ReceiveRequest* operation, const ReceiveArguments<Count>& receive,
                                            MPI_Request* request) {
    const int code = operation->post_with_overrun_check(receive);
    if (code == MPI_SUCCESS) {
        request_table->add_request(*operation, *request = operation->handle);
    } else {
        delete operation;
    }
    return code;
}

// Use under the Lock.
template <class Count>
int post_receive(const CallSite& site, const ReceiveArguments<Count>& receive, MPI_Request* request) {
    if (const ResolvedHandles objects = resolve(receive)) {
        if (receive_fifo->has_room() && objects.type->is_validated_count(receive.count, true) &&
            objects.communicator->alive &&
            !overrun_guard->needs_probe(*objects.communicator, receive.rank, receive.tag,
                                        objects.type->bytes * receive.count)) {
            receive_fifo->prepare(objects);
            return receive_fifo->post(site, objects, receive, request);
        }
        auto* operation = new ImmediateReceive(*objects.communicator);
        operation->expect(site, receive.buffer, receive.count, *objects.type);
        return start_indexed_receive(operation, receive, request);
    }
    count_unchecked(receive.rank);
    const int code = CallContext::take_deferred_error(receive.pass_to(PmpiFunctions<Count>::irecv, request));
    // Tracked only so that MPI_Cancel does not mistake it for a send.
    if (code == MPI_SUCCESS && receive.rank != MPI_PROC_NULL) request_table->add_request(*new Request, *request);
    return code;
}

template <class Count>
[[gnu::noinline]] int irecv_slow_path(void* buffer, Count count, MPI_Datatype type, int source, int tag,
                                      MPI_Comm communicator, MPI_Request* request, CallSite site) {
    const ReceiveArguments<Count> receive{buffer, count, type, source, tag, communicator};
    if (const int error = validate_p2p_arguments(site, receive, BufferAccessTime::at_call, request)) return error;
    if (!active) return receive.pass_to(PmpiFunctions<Count>::irecv, request);
    return run_locked(site, [&](CallContext& /*call*/) { return post_receive(site, receive, request); });
}

template <class Count>
int start_receive(const CallSite& site, const ReceiveArguments<Count>& receive, MPI_Request* request) {
    const ResolvedHandles objects = try_validate_unlocked(receive);
    if (objects && request != nullptr && receive_fifo->is_prepared_for(objects) &&
        overrun_guard->is_overrun_impossible(objects.type->bytes * receive.count)) [[likely]] {
        return receive_fifo->post(site, objects, receive, request);
    }
    return receive.pass_to(irecv_slow_path<Count>, request, site);
}

template <class Count>
int persistent_receive(const CallSite& site, const ReceiveArguments<Count>& receive, MPI_Request* request) {
    if (const int error = validate_p2p_arguments(site, receive, BufferAccessTime::at_start, request)) return error;
    const int code = receive.pass_to(PmpiFunctions<Count>::recv_init, request);
    if (!active || code != MPI_SUCCESS) return code;
    const Lock lock;
    if (const ResolvedHandles objects = resolve(receive)) {
        auto* operation = new PersistentReceive(*objects.communicator, {receive.rank, receive.tag});
        operation->expect(site, receive.buffer, receive.count, *objects.type);
        request_table->add_persistent(*operation, *request);
    } else {
        count_unchecked(receive.rank);
        request_table->add_persistent(*new Request, *request);
    }
    return code;
}

}  // namespace mpisafe
