// Tracks each window, and reports usage errors in calls on it.
#pragma once

#include <mpi.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "safety/core/platform/call_site.hpp"
#include "safety/layer/collectives/object_context.hpp"
#include "safety/layer/rma/epochs.hpp"
#include "safety/layer/rma/rma_validation_cache.hpp"
#include "safety/layer/runtime/lock.hpp"
#include "safety/layer/validation/thread_level.hpp"

namespace mpisafe {

// The size and disp_unit with which one rank created a window.
struct WindowExtent {
    MPI_Aint bytes = 0;
    MPI_Aint unit = 1;
};

struct Window : Tracked<Window, MPI_Win> {
    std::uint64_t id = 0;  // the same on every member
    CommunicatorPtr communicator;
    CommunicatorPtr object_context;  // null if some calls may bypass the layer
    CallSite creation_site;
    bool dynamic = false;
    Epochs epochs;
    std::array<RmaValidationCache, RmaValidationCache::kinds> validation_caches;

    WindowExtent common_extent;
    std::vector<WindowExtent> differing_extents;  // by rank; empty if all ranks have common_extent
    const WindowExtent& get_extent(int rank) const {
        return differing_extents.empty() ? common_extent : differing_extents[rank];
    }
};

// Whether this process's window calls all pass through the layer.
bool are_window_functions_interposed();

class Windows {
public:
    explicit Windows(bool are_all_calls_interposed);

    // Returns null for an unchecked window.
    Window* find(MPI_Win handle) { return table_.find(handle); }
    Window& add(MPI_Win handle);

    // False if window calls may bypass the layer on any rank.
    bool are_all_calls_interposed() const { return are_all_calls_interposed_; }

private:
    HandleTable<Window> table_;
    int keyval_ = MPI_KEYVAL_INVALID;
    bool are_all_calls_interposed_;
};

inline Global<Windows> windows;

// Validates this rank's arguments to a window constructor. Raises any error on `parent` and returns its class.
int validate_new_window(const CallSite& site, MPI_Comm parent, WindowExtent window_extent, MPI_Win* new_window);
// Collective over `parent`. Returns `code`, the constructor's result. `window_extent` is empty for a dynamic window.
int register_window(const CallSite& site, int code, MPI_Comm parent, std::optional<WindowExtent> window_extent,
                    const MPI_Win* new_window);

// For a collective call on the window. Call without the Lock.
int check_window_collective_order(const CallSite& site, CallName name, MPI_Win handle);

// Reports and raises `usage_error`. Returns its class, or MPI_SUCCESS if it is downgraded or suppressed. Call without
// the Lock.
int report_and_raise_in_window(const CallSite& site, MPI_Win handle, const UsageError& usage_error);

// Runs `find_usage_error` under the Lock and raises any error. Returns MPI_SUCCESS if the library may be called.
template <class FindUsageError>
int validate_window_call(const CallSite& site, MPI_Win handle, FindUsageError find_usage_error) {
    if (const int error = validate_calling_thread(site); error != MPI_SUCCESS || !active) return error;
    OptionalUsageError usage_error;
    {
        const Lock lock;
        if (Window* window = windows->find(handle)) [[likely]] {
            usage_error = find_usage_error(*window);
        } else if (handle == MPI_WIN_NULL || handle == MPI_Win{}) {
            usage_error = UsageError{MPI_ERR_WIN, "passed a null window"};
        } else {
            ++process->unchecked;
        }
    }
    return usage_error ? report_and_raise_in_window(site, handle, *usage_error) : MPI_SUCCESS;
}

// For a call that changes the window's tracked state: `update` runs under the Lock if `run` succeeds.
template <class FindUsageError, class Run, class Update>
int change_window(const CallSite& site, MPI_Win handle, FindUsageError find_usage_error, Run run, Update update) {
    int code = validate_window_call(site, handle, find_usage_error);
    if (code != MPI_SUCCESS || (code = run()) != MPI_SUCCESS || !active) return code;
    const Lock lock;
    if (Window* window = windows->find(handle)) update(*window);
    return code;
}

OptionalUsageError check_target_rank(const Window& window, int rank);
OptionalUsageError check_assertion(int assertion, int allowed);

}  // namespace mpisafe
