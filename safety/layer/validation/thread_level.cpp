// Reports calls outside MPI_Init and MPI_Finalize, and calls that violate the thread level.
#include "safety/layer/validation/thread_level.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "safety/layer/runtime/backoff.hpp"
#include "safety/layer/runtime/startup_checks.hpp"

namespace mpisafe {
namespace {

// Replaces last_caller_thread if the fast paths are disabled.
constinit std::atomic<const void*> last_general_path_thread = nullptr;

}  // namespace

void record_calling_thread() {
    (process->settings.uses_fast_paths ? last_caller_thread : last_general_path_thread) = get_thread_id();
}

[[gnu::noinline]] void require_running(const CallSite& site, [[maybe_unused]] MPI_Comm handle) {
#ifdef MPI_SESSION_NULL
    if (handle != MPI_COMM_WORLD && handle != MPI_COMM_SELF) return;  // a session needs no MPI_Init
#endif
    int initialized = 0;
    int finalized = 0;
    PMPI_Initialized(&initialized);
    PMPI_Finalized(&finalized);
    if ((initialized != 0 && finalized == 0) || finalize_is_running) return;
    if (!process_started) {
        if (initialized != 0) return;  // initialized without the layer, as from Fortran
        require_own_mpi();
        start_reporter();
    }
    reporter->report({Check::invalid_state,
                      process_started ? fmt::format("rank {} calls {} after MPI_Finalize", process->rank, site.function)
                                      : fmt::format("a process calls {} before MPI_Init", site.function),
                      site});
    Reporter::flush_before_abort();
    std::exit(EXIT_FAILURE);  // as the library would; flushes the program's output
}

[[gnu::noinline]] int validate_new_calling_thread(const CallSite& site, MPI_Comm handle) {
    if (!active) {
        require_running(site, handle);
        return MPI_SUCCESS;
    }
    if (last_general_path_thread == get_thread_id()) return MPI_SUCCESS;
    if (process->threaded && !process->has_second_caller) process->has_second_caller = true;
    if (process->threaded || program_uses_sessions) return MPI_SUCCESS;
    if (process->thread_level != MPI_THREAD_SERIALIZED) {
        const bool funneled = process->thread_level == MPI_THREAD_FUNNELED;
        return report_and_raise(
            site, handle,
            {MPI_ERR_OTHER, fmt::format("calls {} from a thread that did not initialise MPI, under {}", site.function,
                                        funneled ? "MPI_THREAD_FUNNELED" : "MPI_THREAD_SINGLE")});
    }
    if (Backoff::is_any_waiting()) {
        return report_and_raise(
            site, handle,
            {MPI_ERR_OTHER,
             fmt::format("calls {} while another thread waits in MPI, under MPI_THREAD_SERIALIZED", site.function)});
    }
    record_calling_thread();
    return MPI_SUCCESS;
}

}  // namespace mpisafe
