// The macros through which cases call MPI. Each is an expression that logs the function's name, records any error, and
// is true if the call succeeded.
#pragma once

#include <mpi.h>

#if HAVE_ULFM && __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#include <cstdlib>
#include <string>

#include "conformance/runner/event_log.hpp"

#define CALL(function, ...)                                    \
    (::mpisafe::conformance::event_log::begin_call(#function), \
     ::mpisafe::conformance::event_log::end_call(function(__VA_ARGS__)))

// For optional functions. A case that uses one sets Case::missing, so that it does not run on a library that lacks it.
#define CALL_MISSING(function, ...) ::mpisafe::conformance::call_missing(#function, __VA_ARGS__)

#if HAVE_MPI_SEND_C
#define CALL_LARGE_COUNT CALL
#else
#define CALL_LARGE_COUNT CALL_MISSING
#endif

#if HAVE_MPI_ISENDRECV
#define CALL_ISENDRECV CALL
#else
#define CALL_ISENDRECV CALL_MISSING
#endif

#if HAVE_MPI_BCAST_INIT
#define CALL_PERSISTENT CALL
#else
#define CALL_PERSISTENT CALL_MISSING
#endif

#if HAVE_ULFM
#define CALL_ULFM CALL
#else
#define CALL_ULFM CALL_MISSING
#endif

// Calls the large-count form of `function` if `large`, and otherwise `function` itself through the macro `call`.
#define COUNTED(call, large, function, ...) \
    ((large) ? CALL_LARGE_COUNT(function##_c, __VA_ARGS__) : call(function, __VA_ARGS__))

namespace mpisafe::conformance {

// Values for Case::missing.
inline constexpr const char* needs_large_count = HAVE_MPI_SEND_C ? "" : "the large-count calls";
inline constexpr const char* needs_isendrecv = HAVE_MPI_ISENDRECV ? "" : "MPI_Isendrecv";
inline constexpr const char* needs_persistent_collectives = HAVE_MPI_BCAST_INIT ? "" : "persistent collectives";
inline constexpr const char* needs_ulfm = HAVE_ULFM ? "" : "fault tolerance (ULFM)";

template <class... Arguments>
bool call_missing(const char* function, const Arguments&...) {
    event_log::record("unsupported", function);
    std::abort();
}

}  // namespace mpisafe::conformance
