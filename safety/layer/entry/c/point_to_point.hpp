// Handlers of MPI_Iprobe and the send-receives. The other point-to-point wrappers call p2p/ directly.
#pragma once

#include <optional>

#include "safety/layer/validation/p2p_validation.hpp"

namespace mpisafe::handlers {
namespace {

// The fast path of MPI_Iprobe, which programs poll. It takes no lock. False means that validation is needed.
[[gnu::always_inline]] inline bool is_known_valid_probe(int source, int tag, MPI_Comm comm) {
    if (!is_last_caller_thread() || process->threaded || !(is_portable_tag(tag) || tag == MPI_ANY_TAG)) return false;
    const Communicator* communicator = communicators->find_recent(comm);
    return communicator != nullptr && (communicator->has_peer(source) || source == MPI_ANY_SOURCE);
}

[[gnu::noinline]] int validate_and_iprobe(CallSite site, int source, int tag, MPI_Comm comm, int* flag,
                                          MPI_Status* status) {
    const int error = validate_call(site, comm, [&] { return check_envelope(site, source, tag, comm, true); });
    return error != MPI_SUCCESS ? error : PMPI_Iprobe(source, tag, comm, flag, status);
}

// `code` is empty if the layer has left the call to the library.
int get_code_or_run(std::optional<int> code, auto run) { return code ? *code : run(); }

}  // namespace
}  // namespace mpisafe::handlers
