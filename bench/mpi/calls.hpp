// Function pointers to MPI_x or PMPI_x. All variants run the same machine code and differ only in these pointers, so
// that code alignment cannot favor one of them.
#pragma once

#include <mpi.h>

namespace mpisafe::bench {

template <auto wrapped_entry, auto plain_entry>
struct Entry {
    decltype(plain_entry) function;

    // NOLINTNEXTLINE(google-explicit-constructor): lets a table initialize every member from one flag
    constexpr Entry(bool wrapped) : function(wrapped ? wrapped_entry : plain_entry) {}

    template <typename... Arguments>
    void operator()(Arguments... arguments) const {
        function(arguments...);
    }
};

// The functions that several workloads share. A workload declares an Entry for any other function itself.
struct Calls {
    bool wrapped;
    Entry<MPI_Send, PMPI_Send> send = wrapped;
    Entry<MPI_Recv, PMPI_Recv> recv = wrapped;
    Entry<MPI_Isend, PMPI_Isend> isend = wrapped;
    Entry<MPI_Irecv, PMPI_Irecv> irecv = wrapped;
    Entry<MPI_Wait, PMPI_Wait> wait = wrapped;
    Entry<MPI_Waitall, PMPI_Waitall> waitall = wrapped;
};

// A copy of `calls` whose wrapped sends and receives go through the macros of <mpisafe/check.h>.
Calls make_header_calls(Calls calls);

}  // namespace mpisafe::bench
