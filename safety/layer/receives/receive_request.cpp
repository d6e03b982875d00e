#include "safety/layer/receives/receive_request.hpp"

namespace mpisafe {

bool ReceiveRequest::peek() {
    MPI_Status status;
    int error = MPI_SUCCESS;
    if (is_in_library || !has_finished(posted_receive_.request, status, error)) return false;
    posted_receive_.record_status(status, error);
    return true;
}

int ReceiveRequest::cancel() {
    if (running && posted_receive_.state != PostedReceive::State::waiting)
        return MPI_SUCCESS;  // it is already complete
    posted_receive_.may_be_cancelled = true;
    MPI_Request request = posted_receive_.request;
    if (!running || request == MPI_REQUEST_NULL) request = handle;
    return PMPI_Cancel(&request);
}

int ReceiveRequest::complete(CallContext& call, MPI_Status& status, int error) {
    if (!check_result_) check_result_ = receive_matcher->match_and_check(call, posted_receive_);
    if (sink_) [[unlikely]] {
        PMPI_Status_set_elements_x(&status, MPI_BYTE, 0);
        // The library received into the sink without error, so the layer must fail the call even if it has no
        // signature.
        if (*check_result_ == MPI_SUCCESS)
            call.fail(posted_receive_.communicator->get_error_target(), *(check_result_ = MPI_ERR_TRUNCATE));
    }
    return *check_result_ != MPI_SUCCESS ? *check_result_ : error;
}

bool ReceiveRequest::has_uncounted(std::uint64_t communicator, int source, int tag) {
    if (!posted_receive_.is_linked() || posted_receive_.communicator->id != communicator) return false;
    if (posted_receive_.state == PostedReceive::State::waiting) peek();
    return posted_receive_.state == PostedReceive::State::arrived &&
           Envelope{source, tag}.matches(posted_receive_.envelope);
}

void ReceiveRequest::record_lost_status() {
    if (posted_receive_.state != PostedReceive::State::waiting) return;
    const Envelope pattern = posted_receive_.pattern;
    if (pattern.wildcards() == 0) return posted_receive_.record_status({}, MPI_ERR_TRUNCATE);
    // The receive has consumed a message, but its source and tag are unknown.
    posted_receive_.state = PostedReceive::State::no_message;
    for (int source = 0; source < posted_receive_.communicator->peer_count; ++source) {
        if (pattern.source == source || pattern.source == MPI_ANY_SOURCE)
            posted_receive_.communicator->peer(source).disable_signature_checks();
    }
}

bool ReceiveRequest::describe_wait(std::vector<WaitCondition>& conditions) const {
    if (!posted_receive_.is_linked() || posted_receive_.state != PostedReceive::State::waiting ||
        posted_receive_.may_be_cancelled)
        return false;
    conditions.push_back(WaitCondition::message(*posted_receive_.communicator, posted_receive_.pattern.source,
                                                posted_receive_.pattern.tag, posted_receive_.site));
    return true;
}

bool ReceiveRequest::probe_for_overrun(Envelope pattern, MPI_Status& probed) {
    Communicator& communicator = *posted_receive_.communicator;
    if (!overrun_guard->needs_probe(communicator, pattern.source, pattern.tag, capacity()) || !communicator.alive)
        return false;
    int found = 0;
    // A probe searches first and makes progress afterwards, so a second one may find more.
    for (int attempt = 0; attempt < 2 && found == 0; ++attempt) {
        PMPI_Iprobe(pattern.source, pattern.tag, communicator.handle, &found, &probed);
    }
    return found != 0 && get_received_bytes(probed) > capacity();
}

PackedBuffer& ReceiveRequest::allocate_sink(std::uint64_t bytes) {
    return *(sink_ = std::make_unique<PackedBuffer>(bytes));
}

[[gnu::noinline]] int ReceiveRequest::post_to_sink(const MPI_Status& probed, MPI_Request* request) {
    const PackedBuffer& sink = allocate_sink(get_received_bytes(probed));
    return PMPI_Irecv(sink.data(), sink.count(), sink.type(), probed.MPI_SOURCE, probed.MPI_TAG,
                      posted_receive_.communicator->handle, request);
}

void ReceiveRequest::reset() {
    posted_receive_.may_be_cancelled = posted_receive_.has_caused_timeout = false;
    posted_receive_.state = PostedReceive::State::waiting;
    posted_receive_.sent = {};
    posted_receive_.length_known = false;
    sink_.reset();
    check_result_.reset();
}

bool PersistentReceive::peek() {
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION >= 40100000
    Result result{};
    if (kept_ || is_in_library || !has_finished(handle, result.status, result.error)) return kept_.has_value();
    CallContext::take_deferred_error(
        PMPI_Wait(&handle, MPI_STATUS_IGNORE));  // other libraries run under MPICH's header too
    posted_receive_.record_status(result.status, result.error);
    posted_receive_.request = RequestTable::completed();
    set_uses_proxy_request(true);
    kept_ = result;
    return true;
#else
    return ReceiveRequest::peek();
#endif
}

void PersistentReceive::record_status(const MPI_Status& status, int error) {
    if (!kept_) ReceiveRequest::record_status(status, error);
}

int PersistentReceive::complete(CallContext& call, MPI_Status& status, int error) {
    if (kept_) {
        kept_->status.MPI_ERROR = status.MPI_ERROR;
        status = kept_->status;
    }
    return ReceiveRequest::complete(call, status, kept_ ? kept_->error : error);
}

int PersistentReceive::start(CallContext& call) {
    if (const OptionalUsageError usage_error = check_pending_overlap(call.site(), claim.footprint, true)) {
        if (const int error = report_and_raise(call, *posted_receive_.communicator, *usage_error)) return error;
    }
    kept_.reset();
    reset();
    MPI_Status probed;
    const bool is_too_long = probe_for_overrun(pattern_, probed);
    set_uses_proxy_request(is_too_long);
    MPI_Request request = MPI_REQUEST_NULL;
    const int code = is_too_long ? post_to_sink(probed, &request) : Request::start(call);
    if (code == MPI_SUCCESS) enter(pattern_, is_too_long ? request : handle);
    return code;
}

}  // namespace mpisafe
