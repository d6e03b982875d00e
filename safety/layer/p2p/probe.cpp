#include "safety/layer/p2p/probe.hpp"

#include "safety/layer/objects/handle_use.hpp"
#include "safety/layer/progress/blocking_wait.hpp"
#include "safety/layer/transport/peers.hpp"

namespace mpisafe {

MatchedReceive::MatchedReceive(const CallSite& site, Communicator& communicator, MPI_Message matched,
                               const MPI_Status& status)
    : ReceiveRequest(communicator), message(matched) {
    claim.site = site;
    enter({status.MPI_SOURCE, status.MPI_TAG}, MPI_REQUEST_NULL);
    record_status(status, MPI_SUCCESS);
}

namespace {

int validate_probe(const CallSite& site, Envelope pattern, MPI_Comm handle) {
    return validate_call(site, handle, [&] { return check_envelope(site, pattern.source, pattern.tag, handle, true); });
}

}  // namespace

int try_matched_probe(const CallSite& site, Envelope pattern, MPI_Comm communicator, int* flag, MPI_Message* message,
                      MPI_Status* status) {
    if (const int error = validate_probe(site, pattern, communicator)) return error;
    if (!active) return PMPI_Improbe(pattern.source, pattern.tag, communicator, flag, message, status);
    MPI_Status own;
    if (status == MPI_STATUS_IGNORE) status = &own;
    const HandleUse use(communicator);
    return run_locked(site, [&](CallContext& /*call*/) {
        const int code = probe_then_lock(pattern.source, pattern.tag, communicator, flag, [&] {
            return PMPI_Improbe(pattern.source, pattern.tag, communicator, flag, message, status);
        });
        if (code == MPI_SUCCESS && *flag != 0 && pattern.source != MPI_PROC_NULL) {
            Communicator* known = communicators->find(communicator);
            if (known != nullptr) matched_messages->add(*new MatchedReceive(site, *known, *message, *status));
        }
        peers->read_arrived_packets();
        return code;
    });
}

namespace {

// Polls, so that the deadlock detector can run.
template <class TryOnce>
int probe_until_found(const CallSite& site, Envelope pattern, MPI_Comm handle, TryOnce try_once) {
    const auto describe = [&](std::vector<WaitCondition>& conditions) {
        Communicator* communicator = communicators->find(handle);
        if (communicator != nullptr)
            conditions.push_back(WaitCondition::message(*communicator, pattern.source, pattern.tag, site));
    };
    const HandleUse use(handle);
    int flag = 0;
    for (BlockingWait waiting;; waiting.pause(describe)) {
        const int code = try_once(&flag);
        if (flag != 0 || code != MPI_SUCCESS) return code;
    }
}

}  // namespace

int probe(const CallSite& site, Envelope pattern, MPI_Comm communicator, MPI_Status* status) {
    if (const int error = validate_probe(site, pattern, communicator)) return error;
    if (!active) return PMPI_Probe(pattern.source, pattern.tag, communicator, status);
    return probe_until_found(site, pattern, communicator, [&](int* flag) {
        return PMPI_Iprobe(pattern.source, pattern.tag, communicator, flag, status);
    });
}

int matched_probe(const CallSite& site, Envelope pattern, MPI_Comm communicator, MPI_Message* message,
                  MPI_Status* status) {
    if (const int error = validate_probe(site, pattern, communicator)) return error;
    if (!active) return PMPI_Mprobe(pattern.source, pattern.tag, communicator, message, status);
    return probe_until_found(site, pattern, communicator, [&](int* flag) {
        return try_matched_probe(site, pattern, communicator, flag, message, status);
    });
}

}  // namespace mpisafe
