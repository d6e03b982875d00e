// Probes and matched receives. A matched probe does the matching, so the probe is what enters the matching order.
#pragma once

#include "safety/layer/completion/completion.hpp"
#include "safety/layer/receives/receive_request.hpp"

namespace mpisafe {

class MatchedReceive final : public ReceiveRequest, public Pooled<MatchedReceive> {
public:
    MatchedReceive(const CallSite& site, Communicator& communicator, MPI_Message matched, const MPI_Status& status);

    template <class Count>
    int post(void* buffer, Count count, MPI_Datatype type, MPI_Message* program_message, MPI_Request* request) {
        if (!truncation_overruns_buffer || posted_receive_.bytes <= capacity()) {
            const int code = PmpiFunctions<Count>::imrecv(buffer, count, type, program_message, request);
            if (code == MPI_SUCCESS) pending_receive_buffers->hold(claim);
            return code;
        }
        const PackedBuffer& sink = allocate_sink(posted_receive_.bytes);
        return PMPI_Imrecv(sink.data(), sink.count(), sink.type(), program_message, request);
    }

    MPI_Message message;
};

inline Global<RequestIndex<MPI_Message, MatchedReceive, &MatchedReceive::message>> matched_messages;

int probe(const CallSite& site, Envelope pattern, MPI_Comm communicator, MPI_Status* status);
int try_matched_probe(const CallSite& site, Envelope pattern, MPI_Comm communicator, int* flag, MPI_Message* message,
                      MPI_Status* status);
int matched_probe(const CallSite& site, Envelope pattern, MPI_Comm communicator, MPI_Message* message,
                  MPI_Status* status);

template <class Count>
int start_matched_receive(const CallSite& site, void* buffer, Count count, MPI_Datatype type, MPI_Message* message,
                          MPI_Request* request) {
    if (const int error = validate_calling_thread(site)) return error;
    if (!active || message == nullptr) return PmpiFunctions<Count>::imrecv(buffer, count, type, message, request);
    CallContext call(site);
    int code = MPI_SUCCESS;
    {
        const Lock lock;
        MatchedReceive* operation = matched_messages->find(*message);
        const Datatype* known_type = operation != nullptr && count >= 0 ? datatypes->find(type) : nullptr;
        const OptionalUsageError usage_error =
            operation != nullptr ? check_data(site, buffer, count, type, true, BufferAccessTime::at_call)
                                 : OptionalUsageError();
        if (const int error =
                usage_error ? report_and_raise(call, *operation->receives_on(), *usage_error) : MPI_SUCCESS) {
            code = error;
        } else if (known_type == nullptr) {
            count_unchecked(*message == MPI_MESSAGE_NO_PROC ? MPI_PROC_NULL : MPI_ANY_SOURCE);
            code = PmpiFunctions<Count>::imrecv(buffer, count, type, message, request);
        } else {
            operation->expect(site, buffer, count, *known_type);
            code = operation->post(buffer, count, type, message, request);
            if (code == MPI_SUCCESS) {
                matched_messages->remove(*operation);
                request_table->add_request(*operation, *request);
            }
        }
    }
    return call.finish(code);
}

template <class Count>
int matched_receive(const CallSite& site, void* buffer, Count count, MPI_Datatype type, MPI_Message* message,
                    MPI_Status* status) {
    if (!active || message == nullptr || *message == MPI_MESSAGE_NO_PROC) {
        return PmpiFunctions<Count>::mrecv(buffer, count, type, message, status);
    }
    MPI_Request request = MPI_REQUEST_NULL;
    const int code = start_matched_receive(site, buffer, count, type, message, &request);
    return code != MPI_SUCCESS ? code : completion::wait(site, &request, status);
}

}  // namespace mpisafe
