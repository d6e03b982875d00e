// Checks that MPI is initialized and that the thread level allows the calling thread.
#pragma once

#include "safety/layer/validation/argument_checks.hpp"

namespace mpisafe {

// The thread that called last. Null unless the layer is active.
inline constinit std::atomic<const void*> last_caller_thread = nullptr;

inline const void* get_thread_id() { return __builtin_thread_pointer(); }
inline bool is_last_caller_thread() { return last_caller_thread.load(std::memory_order_relaxed) == get_thread_id(); }

// Makes this thread the last caller. The fast paths serve only that thread.
void record_calling_thread();

int validate_new_calling_thread(const CallSite& site, MPI_Comm handle);

// Exits if the call requires MPI to be initialized and not finalized, and it is not.
void require_running(const CallSite& site, MPI_Comm handle);

// Each validate function returns MPI_SUCCESS or, after the finding and the error handler, the error class. Call without
// the Lock.
inline int validate_calling_thread(const CallSite& site, MPI_Comm handle = MPI_COMM_NULL) {
    return is_last_caller_thread() ? MPI_SUCCESS : validate_new_calling_thread(site, handle);
}

// Validates the calling thread, then runs `find_usage_error` under the Lock and raises its result.
template <class FindUsageError>
int validate_call(const CallSite& site, MPI_Comm handle, FindUsageError find_usage_error) {
    if (const int error = validate_calling_thread(site, handle); error != MPI_SUCCESS || !active) return error;
    return report_and_raise_if(site, handle, [&]() -> OptionalUsageError {
        const Lock lock;
        return find_usage_error();
    }());
}

[[gnu::noinline]] inline int validate_communicator(const CallSite& site, MPI_Comm handle) {
    return validate_call(site, handle, [&] {
        return communicators->find(handle) != nullptr ? OptionalUsageError() : check_untracked_communicator(handle);
    });
}

}  // namespace mpisafe
