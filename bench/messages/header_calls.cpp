// The safe variant's calls as they expand in a program that is compiled with <mpisafe/check.h>.
#include "mpisafe/check.h"
// The header comes before <mpi.h>, as it does with -include.
#include "bench/messages/payload.hpp"
#include "bench/mpi/calls.hpp"

namespace mpisafe::bench {

Calls make_header_calls(Calls calls) {
    if (!calls.wrapped) return calls;
    calls.send.function = [](const void* data, auto count, auto type, auto peer, auto tag, auto comm) {
        return MPI_Send(static_cast<const Word*>(data), count, type, peer, tag, comm);
    };
    calls.recv.function = [](void* data, auto count, auto type, auto peer, auto tag, auto comm, auto status) {
        return MPI_Recv(static_cast<Word*>(data), count, type, peer, tag, comm, status);
    };
    calls.isend.function = [](const void* data, auto count, auto type, auto peer, auto tag, auto comm, auto request) {
        return MPI_Isend(static_cast<const Word*>(data), count, type, peer, tag, comm, request);
    };
    calls.irecv.function = [](void* data, auto count, auto type, auto peer, auto tag, auto comm, auto request) {
        return MPI_Irecv(static_cast<Word*>(data), count, type, peer, tag, comm, request);
    };
    return calls;
}

}  // namespace mpisafe::bench
