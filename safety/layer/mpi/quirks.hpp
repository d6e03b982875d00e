// Lists the differences between MPI libraries that the layer must handle.
#pragma once

#include <mpi.h>

#include <cstdint>

namespace mpisafe {

#ifdef OPEN_MPI
inline constexpr bool is_open_mpi = true;
#else
inline constexpr bool is_open_mpi = false;
#endif

#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION >= 40100000
inline constexpr bool is_newer_mpich = true;
#else
inline constexpr bool is_newer_mpich = false;
#endif

// On truncation, Open MPI writes a long message past the end of the receive buffer.
inline constexpr bool truncation_overruns_buffer = is_open_mpi;

// By default, a send of up to this many bytes to another process completes without a matching receive.
inline constexpr std::uint64_t eager_limit_bytes = is_open_mpi ? 4000 : 8192;

// The widest count type that the library's functions accept.
#if MPI_VERSION >= 4
using WidestCount = MPI_Count;
#else
using WidestCount = int;
#endif

}  // namespace mpisafe
