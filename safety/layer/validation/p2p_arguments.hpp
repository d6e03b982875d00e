// Bundles the arguments of a point-to-point call, and resolves their handles.
#pragma once

#include <mpi.h>

#include "safety/layer/objects/communicators.hpp"
#include "safety/layer/objects/datatypes.hpp"

namespace mpisafe {

// The arguments of one send or receive, in its int or its large-count form.
template <class Buffer, class Count>
struct P2pArguments {
    Buffer* buffer;
    Count count;
    MPI_Datatype type;
    int rank;
    int tag;
    MPI_Comm communicator;

    // Calls a PMPI function that starts with these six arguments.
    template <class Function, class... Rest>
    int pass_to(Function function, Rest... rest) const {
        return function(buffer, count, type, rank, tag, communicator, rest...);
    }
};

template <class Count>
using SendArguments = P2pArguments<const void, Count>;
template <class Count>
using ReceiveArguments = P2pArguments<void, Count>;

// The objects of a validated call. Empty if the layer forwards the call unchecked: the peer is MPI_PROC_NULL, the
// communicator is not tracked, or an empty message has no datatype.
struct ResolvedHandles {
    Communicator* communicator = nullptr;
    const Datatype* type = nullptr;

    explicit operator bool() const { return type != nullptr; }
};

template <class Buffer, class Count>
[[gnu::always_inline]] inline ResolvedHandles resolve(const P2pArguments<Buffer, Count>& transfer) {
    Communicator* communicator = communicators->find(transfer.communicator);
    if (communicator == nullptr || transfer.rank == MPI_PROC_NULL) return {};
    return {communicator, datatypes->find(transfer.type)};
}

}  // namespace mpisafe
