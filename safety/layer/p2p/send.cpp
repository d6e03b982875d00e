#include "safety/layer/p2p/send.hpp"

#include <fmt/format.h>

#include "safety/layer/mpi/status.hpp"
#include "safety/layer/progress/blocking_wait.hpp"

namespace mpisafe {

[[gnu::noinline]] void SendDescriptor::retract(Peer& peer, MatchKey match_key, std::uint64_t bytes) {
    peer.retract(match_key);
    overrun_guard->after_failed_send(peer, bytes);
}

int SendRequest::cancel() {
    if (std::exchange(completes_if_cancelled_, false)) {
        replacement_ = RequestTable::completed();
        set_uses_proxy_request(true);
    }
    if (uses_proxy_request()) return MPI_SUCCESS;
    may_be_cancelled_ = true;
    return Request::cancel();
}

int SendRequest::complete(CallContext& call, MPI_Status& status, int error) {
    if (std::exchange(may_be_cancelled_, false) && was_cancelled(status)) peers->invalidate_all_signatures();
    if (!std::exchange(in_flight_, false) || !checksum_ || checksum_->is_unchanged()) return error;
    return report_and_raise(
        call, *communicator_,
        {Check::buffer_overlap, fmt::format("changed the buffer of {} before the send was complete", site().text())});
}

bool SendRequest::describe_wait(std::vector<WaitCondition>& conditions) const {
    if (!communicator_ || may_be_cancelled_) return false;
    conditions.push_back(WaitCondition::receive(*communicator_, destination_, tag_, site()));
    return true;
}

[[gnu::noinline]] int await_send(const CallSite& site, Communicator* communicator, int destination, int tag,
                                 MPI_Request& request) {
    int done = 0;
    int code = MPI_SUCCESS;
    const auto test = [&] { return CallContext::take_deferred_error(PMPI_Test(&request, &done, MPI_STATUS_IGNORE)); };
    const auto describe = [&](std::vector<WaitCondition>& conditions) {
        if (communicator != nullptr)
            conditions.push_back(WaitCondition::receive(*communicator, destination, tag, site));
    };
    wait_until([&] { return (code = poll_unlocked(test)) != MPI_SUCCESS || done != 0; }, describe);
    return code;
}

int PersistentSend::start(CallContext& call) {
    if (const OptionalUsageError usage_error = check_pending_overlap(call.site(), footprint_, false)) {
        if (const int error = report_and_raise(call, communicator(), *usage_error)) return error;
    }
    mark_started();
    return message_.dispatch(call.site(), [&] { return Request::start(call); });
}

}  // namespace mpisafe
