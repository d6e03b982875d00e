// Holds the layer's per-process state.
#pragma once

#include <mpi.h>
#include <unistd.h>

#include <atomic>
#include <mutex>

#include "safety/core/config/settings.hpp"
#include "safety/core/reporting/reporter.hpp"
#include "safety/layer/support/global.hpp"

namespace mpisafe {

// False before MPI_Init, after MPI_Finalize and in jobs that cannot be checked: every call then passes through.
inline bool active = false;
inline bool process_started = false;
inline bool finalize_is_running = false;
// A session has its own thread level, and its objects outlive MPI_Finalize.
inline std::atomic<bool> program_uses_sessions = false;
inline std::atomic<bool> has_threaded_session = false;

struct Process {
    explicit Process(const CallSite& init);

    bool threaded = false;           // MPI_THREAD_MULTIPLE, in the world or in a session
    bool any_threaded = false;       // on any rank
    bool is_world_threaded = false;  // on any rank, and the same on all
    bool fault_tolerant = false;     // ULFM: the job continues after a process failure
    bool finalizing = false;
    bool is_oversubscribed = false;           // the host has more ranks than cores
    bool are_completions_interposed = false;  // no wait or test call bypasses the layer
    int thread_level = MPI_THREAD_SINGLE;
    int tag_upper_bound = 0;
    int rank = 0;
    int size = 0;
    std::uint64_t checked = 0;
    std::uint64_t unchecked = 0;
    // The layer's only communicators, duplicated before the program can attach an attribute to their parents.
    MPI_Comm world = MPI_COMM_NULL;
    MPI_Comm self = MPI_COMM_NULL;
    MPI_Group world_group = MPI_GROUP_NULL;
    Settings settings;
    pid_t id = getpid();
    CallSite started_at, finalized_at{"MPI_Finalize"};

    std::mutex mutex;
    std::atomic<int> lock_waiter_count = 0;
    std::atomic<bool> has_second_caller = false;  // many programs request threads, but call from only one
    // A wait or test call may run a user callback. Never reset.
    bool may_run_callbacks = false;

    // Under MPI_THREAD_MULTIPLE, whether a receive may keep the Lock while the library makes progress.
    bool may_poll_under_lock() const { return !threaded || (!has_second_caller && !may_run_callbacks); }
};

inline Global<Process> process;
inline Global<Reporter> reporter;

// Call on every exit path.
inline void write_summary() {
    if (process_started) reporter->write_summary(process->checked, process->unchecked);
}

}  // namespace mpisafe
