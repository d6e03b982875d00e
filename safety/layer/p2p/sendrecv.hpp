// MPI_Sendrecv and its variants, each as one send and one receive. With the library's own function, OverrunGuard could
// not act, threads could not keep their order, and MPICH 4.0 would return no status for the non-blocking forms.
#pragma once

#include "safety/layer/p2p/blocking_receive.hpp"
#include "safety/layer/p2p/send.hpp"

namespace mpisafe {

// The send of MPI_Sendrecv. The replace forms pass `from_copy`; the library makes that copy, so device memory works.
class SendrecvSend {
public:
    template <class Count>
    int start(const CallSite& site, const SendArguments<Count>& send, const ResolvedHandles& objects, bool from_copy) {
        if (!objects) return send.pass_to(PmpiFunctions<Count>::isend, &request);
        if (!from_copy)
            return post_send<SendMode::standard, PmpiFunctions<Count>::isend>(site, objects, send, &request);
        copy_ = std::make_unique<PackedBuffer>(objects.type->bytes * send.count);
        if (send.count != 0) copy_->fill_from(send.buffer, send.count, send.type);
        return SendDescriptor(objects, send).dispatch(site, [&] {
            return (sends_are_unbuffered() ? PMPI_Issend : PMPI_Isend)(
                copy_->data(), copy_->count(), copy_->type(), send.rank, send.tag, send.communicator, &request);
        });
    }

    void abandon() {
        if (request != MPI_REQUEST_NULL) PMPI_Request_free(&request);
        std::ignore = copy_.release();  // the library may read it at any later time
    }

    MPI_Request request = MPI_REQUEST_NULL;

private:
    std::unique_ptr<PackedBuffer> copy_;
};

template <class Count>
struct SendrecvArguments {
    SendArguments<Count> send;
    ReceiveArguments<Count> receive;
    bool replaces;

    OptionalUsageError find_usage_error(const CallSite& site) const {
        if (OptionalUsageError usage_error = check_p2p_arguments(site, send, BufferAccessTime::at_call))
            return usage_error;
        if (OptionalUsageError usage_error = check_p2p_arguments(site, receive, BufferAccessTime::at_call))
            return usage_error;
        if (replaces || send.rank == MPI_PROC_NULL || receive.rank == MPI_PROC_NULL || send.count == 0 ||
            receive.count == 0)
            return std::nullopt;
        const auto footprint = [](const auto& send_part) {
            return datatypes->find(send_part.type)->layout().of(send_part.count, get_address(send_part.buffer));
        };
        return footprint(send).overlaps(footprint(receive)) ? make_aliasing_error("MPI_Sendrecv_replace")
                                                            : OptionalUsageError();
    }

    int validate(const CallSite& site) const {
        return validate_call(site, send.communicator, [&] { return find_usage_error(site); });
    }

    // False if the whole call is left to the library.
    bool resolve_into(ResolvedHandles& sending, ResolvedHandles& receiving) const {
        sending = resolve(send);
        receiving = resolve(receive);
        const bool is_checkable =
            (sending || send.rank == MPI_PROC_NULL) && (receiving || receive.rank == MPI_PROC_NULL);
        if (is_checkable && (sending || receiving)) return true;
        count_unchecked(receive.rank);
        return false;
    }
};

// Returns nothing if the call is left to the library.
template <class Count>
std::optional<int> blocking_sendrecv(const CallSite& site, const SendrecvArguments<Count>& exchange,
                                     MPI_Status* status) {
    if (const int error = exchange.validate(site)) return error;
    if (!active || (status == nullptr && status != MPI_STATUS_IGNORE)) return std::nullopt;
    HandleUse use;
    CallContext call(site);
    ResolvedHandles sending;
    ResolvedHandles receiving;
    SendrecvSend send_part;
    int code = MPI_SUCCESS;
    {
        const Lock lock;
        if (!exchange.resolve_into(sending, receiving)) return std::nullopt;
        use.hold(sending.communicator, receiving.communicator, receiving.type);
        code = send_part.start(site, exchange.send, sending, exchange.replaces && receiving);
    }
    if (code != MPI_SUCCESS) return call.finish(code);
    code = receiving ? checked_receive(call, receiving, exchange.receive, status)
                     : exchange.receive.pass_to(PmpiFunctions<Count>::recv, status);
    // After an invalid receive, the peer may never take the message.
    if (code != MPI_SUCCESS && !call.has_finding() && get_error_class(code) != MPI_ERR_TRUNCATE) send_part.abandon();
    const int send_code =
        await_send(site, sending.communicator, exchange.send.rank, exchange.send.tag, send_part.request);
    return call.finish(code != MPI_SUCCESS ? code : send_code);
}

// The program holds the receive's handle, which counts as complete only once the send is too.
class IsendrecvRequest final : public ReceiveRequest {
public:
    explicit IsendrecvRequest(Communicator& communicator) : ReceiveRequest(communicator) {
        set_uses_proxy_request(true);
    }
    ~IsendrecvRequest() override {
        if (send_part.request != MPI_REQUEST_NULL) send_part.abandon();
    }

    MPI_Request get_proxy_request() override {
        int sent = 0;
        poll_unlocked([&] { return PMPI_Test(&send_part.request, &sent, MPI_STATUS_IGNORE); });
        return sent != 0 ? handle : request_table->never();
    }

    // Once the receive is complete, the wait is for the send, whose condition is not described.
    bool describe_wait(std::vector<WaitCondition>& conditions) const override {
        return !has_finished(handle) && ReceiveRequest::describe_wait(conditions);
    }

    SendrecvSend send_part;
};

template <class Count>
std::optional<int> start_sendrecv(const CallSite& site, const SendrecvArguments<Count>& exchange,
                                  MPI_Request* request) {
    if (const int error = exchange.validate(site)) return error;
    if (!active || request == nullptr) return std::nullopt;
    CallContext call(site);
    const auto start = [&]() -> std::optional<int> {
        const Lock lock;
        ResolvedHandles sending;
        ResolvedHandles receiving;
        if (!exchange.resolve_into(sending, receiving)) return std::nullopt;
        if (!receiving) {
            SendrecvSend send_part;
            const int code = send_part.start(site, exchange.send, sending, false);
            *request = send_part.request;
            return code;
        }
        auto operation = std::make_unique<IsendrecvRequest>(*receiving.communicator);
        operation->expect(site, exchange.receive.buffer, exchange.receive.count, *receiving.type);
        const int code = operation->send_part.start(site, exchange.send, sending, exchange.replaces);
        return code != MPI_SUCCESS ? code : start_indexed_receive(operation.release(), exchange.receive, request);
    };
    const std::optional<int> code = start();
    return code ? call.finish(*code) : code;
}

}  // namespace mpisafe
