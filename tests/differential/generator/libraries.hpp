// Which features the MPI library has, and which it gets wrong without the layer.
#pragma once

#include <mpi.h>

// Open MPI 5 has sessions, partitioned communication and persistent collectives, but reports version 3.1.
#if MPI_VERSION >= 4 || (defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION >= 5)
#define HAS_MPI_4_0 1
#else
#define HAS_MPI_4_0 0
#endif
#define HAS_MPI_4_1 (MPI_VERSION * 10 + MPI_SUBVERSION >= 41)

namespace differential {

#ifdef MPICH_NUMVERSION
constexpr int mpich_major_version = MPICH_NUMVERSION / 10000000;
#else
constexpr int mpich_major_version = 0;
#endif
constexpr bool is_mpich = mpich_major_version != 0;
#ifdef OMPI_MAJOR_VERSION
constexpr int open_mpi_major_version = OMPI_MAJOR_VERSION;
#else
constexpr int open_mpi_major_version = 0;
#endif

// MPICH returns an error when it unpacks a long message into padded structs.
constexpr bool can_unpack_padded_structs = !is_mpich;
// MPICH 4.0 may send the wrong number of bytes if the datatype of a queued send is freed.
constexpr bool can_free_type_during_send = mpich_major_version != 4;
// MPICH 4.0 sometimes miscounts the bytes of a derived datatype of MPI_CHAR.
constexpr bool can_derive_from_characters = mpich_major_version != 4;
// MPICH completes a persistent request in MPI_Request_get_status_any, so the later wait finds it inactive.
constexpr bool get_status_any_keeps_status = !is_mpich;
// Under MPI_THREAD_MULTIPLE, MPICH holds its global lock in error handlers and generalized requests' callbacks.
constexpr bool holds_lock_in_callbacks = is_mpich;
// Open MPI crashes if a communicator is freed while a nonblocking collective on it is pending.
constexpr bool can_free_during_collective = is_mpich;
// MPICH 4.0 writes outside the origin buffer of a one-sided call whose datatype has a nonzero lower bound.
constexpr bool one_sided_accepts_derived_types = mpich_major_version != 4;
// In MPICH 4.0, persistent collectives release their datatypes too often, return errors from MPI_Waitall, and hang in
// the _any and _some calls once inactive.
constexpr bool has_usable_persistent_collectives = mpich_major_version != 4;
// MPICH 4.0 may fail an assertion in MPI_Waitall when another thread completes a generalized request.
constexpr bool can_complete_request_from_thread = mpich_major_version != 4;
// In MPICH 4.0, a request may fail with "Invalid communicator" beside a nonblocking collective file access.
constexpr bool can_mix_collective_file_requests = mpich_major_version != 4;
// MPICH 4.0 releases a derived datatype once too often in MPI_Isendrecv, and MPICH 5 delivers varying data.
constexpr bool isendrecv_accepts_derived_types = !is_mpich;
// MPICH fails or hangs in MPI_Testall and the MPI_Request_get_status calls on file, partitioned and persistent
// collective requests.
constexpr bool can_poll_all_request_kinds = !is_mpich;
// MPICH queries a finished generalized request in every MPI_Testall, so the number of queries varies.
constexpr bool testall_queries_once = !is_mpich;
// Open MPI 4 sends wrong data when a long request of MPI_Bsend_init is started again.
constexpr bool can_restart_buffered_sends = open_mpi_major_version != 4;

// MPICH leaves the status of MPI_Isendrecv unset.
constexpr bool isendrecv_sets_status = !is_mpich;

}  // namespace differential
