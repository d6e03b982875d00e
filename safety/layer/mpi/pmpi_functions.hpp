// Selects PMPI functions by count type, so that one implementation serves the int and large-count forms.
#pragma once

#include <mpi.h>

namespace mpisafe {

template <class Count>
struct PmpiFunctions;

#define MPISAFE_LIBRARY_CALLS(Count, suffix)                      \
    template <>                                                   \
    struct PmpiFunctions<Count> {                                 \
        static constexpr auto isend = PMPI_Isend##suffix;         \
        static constexpr auto issend = PMPI_Issend##suffix;       \
        static constexpr auto recv = PMPI_Recv##suffix;           \
        static constexpr auto irecv = PMPI_Irecv##suffix;         \
        static constexpr auto recv_init = PMPI_Recv_init##suffix; \
        static constexpr auto mrecv = PMPI_Mrecv##suffix;         \
        static constexpr auto imrecv = PMPI_Imrecv##suffix;       \
        static constexpr auto sendrecv = PMPI_Sendrecv##suffix;   \
    }

MPISAFE_LIBRARY_CALLS(int, );
#if MPI_VERSION >= 4
MPISAFE_LIBRARY_CALLS(MPI_Count, _c);
#endif

}  // namespace mpisafe
