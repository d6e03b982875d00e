#include "safety/layer/rma/window.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "safety/layer/collectives/collective.hpp"
#include "safety/layer/collectives/local_error.hpp"
#include "safety/layer/progress/stall_watchdog.hpp"
#include "safety/layer/runtime/interposition.hpp"
#include "safety/layer/runtime/raise_error.hpp"

namespace mpisafe {
namespace {

// Returns an empty vector if all ranks passed the same extent, which a single small MPI_Allreduce establishes.
std::vector<WindowExtent> gather_differing_extents(MPI_Comm parent, int rank_count, WindowExtent own) {
    std::array<std::int64_t, 4> extremes{own.bytes, -own.bytes, own.unit, -own.unit};
    PMPI_Allreduce(MPI_IN_PLACE, extremes.data(), extremes.size(), MPI_INT64_T, MPI_MAX, parent);
    if (extremes[0] == -extremes[1] && extremes[2] == -extremes[3]) return {};
    std::vector<WindowExtent> all(rank_count);
    PMPI_Allgather(&own, 2, MPI_AINT, all.data(), 2, MPI_AINT, parent);
    return all;
}

bool report_window_error(const CallSite& site, const UsageError& usage_error, const std::string& detail) {
    return reporter->report(
        {usage_error.check, fmt::format("rank {} {}{}", process->rank, usage_error.description, detail), site});
}

}  // namespace

bool are_window_functions_interposed() {
    return are_functions_interposed(
        {"MPI_Win_fence", "MPI_Win_lock", "MPI_Win_unlock", "MPI_Win_lock_all", "MPI_Win_unlock_all", "MPI_Win_start",
         "MPI_Win_complete", "MPI_Win_post", "MPI_Win_wait", "MPI_Win_test", "MPI_Win_attach", "MPI_Win_detach",
         "MPI_Win_free"},
        "mpi_win_fence");
}

Windows::Windows(bool are_all_calls_interposed) : are_all_calls_interposed_(are_all_calls_interposed) {
    const auto on_free = [](MPI_Win, int, void* entry, void*) {
        windows->table_.retire(*static_cast<Window*>(entry));
        return MPI_SUCCESS;
    };
    PMPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, on_free, &keyval_, nullptr);
}

Window& Windows::add(MPI_Win handle) {
    Window& window = *table_.add(handle, new Window);
    window.epochs.is_checking_enabled = are_all_calls_interposed_;
    PMPI_Win_set_attr(handle, keyval_, &window);
    return window;
}

int validate_new_window(const CallSite& site, MPI_Comm parent, WindowExtent window_extent, MPI_Win* new_window) {
    if (!active) return MPI_SUCCESS;
    OptionalUsageError usage_error;
    {
        const Lock lock;
        const Communicator* communicator = communicators->find(parent);
        if (communicator == nullptr) return MPI_SUCCESS;
        if (communicator->inter) usage_error = UsageError{MPI_ERR_COMM, "passed an intercommunicator"};
    }
    if (new_window == nullptr) usage_error = UsageError{MPI_ERR_ARG, "passed a null pointer for the window"};
    if (window_extent.unit <= 0)
        usage_error = UsageError{MPI_ERR_DISP,
                                 fmt::format("passed a disp_unit of {}, which must be positive", window_extent.unit)};
    if (window_extent.bytes < 0)
        usage_error = UsageError{MPI_ERR_SIZE, fmt::format("passed a size of {}", window_extent.bytes)};
    if (!usage_error || !report_window_error(site, *usage_error, "")) return MPI_SUCCESS;
    if (new_window != nullptr) *new_window = MPI_WIN_NULL;
    return propagate_local_error(site, parent, usage_error->error_class);
}

int register_window(const CallSite& site, int code, MPI_Comm parent, std::optional<WindowExtent> window_extent,
                    const MPI_Win* new_window) {
    if (!active || code != MPI_SUCCESS || process->fault_tolerant) return code;
    Communicator* communicator = nullptr;
    {
        const Lock lock;
        communicator = communicators->find(parent);
    }
    if (communicator == nullptr) return code;
    std::vector<WindowExtent> differing_extents;
    if (window_extent) {
        pending_idups->wait_for(*communicator);
        differing_extents = gather_differing_extents(parent, communicator->size, *window_extent);
    }
    stall_watchdog.start_thread();
    const Lock lock;
    Window& window = windows->add(*new_window);
    window.id = mix(communicator->id, communicator->collective_context.collective_sequence) | 1;
    window.communicator = communicator;
    if (windows->are_all_calls_interposed())
        window.object_context = create_object_context(*communicator, site.function);
    window.creation_site = site;
    window.dynamic = !window_extent;
    window.common_extent = window_extent.value_or(WindowExtent{});
    window.differing_extents = std::move(differing_extents);
    return code;
}

int check_window_collective_order(const CallSite& site, CallName name, MPI_Win handle) {
    Communicator* object_context = nullptr;
    if (active) {
        const Lock lock;
        if (const Window* window = windows->find(handle)) object_context = window->object_context.get();
    }
    const int error_class =
        object_context == nullptr ? MPI_SUCCESS : check_collective_order(*object_context, site, name);
    return error_class == MPI_SUCCESS ? MPI_SUCCESS : error_handlers::raise_in_window(handle, error_class);
}

[[gnu::noinline]] int report_and_raise_in_window(const CallSite& site, MPI_Win handle, const UsageError& usage_error) {
    {
        const Lock lock;
        const Window* window = windows->find(handle);
        if (reporter->count_if_downgraded(usage_error.check, site) ||
            !report_window_error(site, usage_error,
                                 window == nullptr ? "" : "\nwindow made by " + window->creation_site.text()))
            return MPI_SUCCESS;
    }
    return error_handlers::raise_in_window(handle, usage_error.error_class);
}

OptionalUsageError check_target_rank(const Window& window, int rank) {
    if (window.communicator->has_peer(rank) || rank == MPI_PROC_NULL) [[likely]]
        return std::nullopt;
    return UsageError{MPI_ERR_RANK, fmt::format("passed target {}, but the window has ranks 0 to {}", rank,
                                                window.communicator->size - 1)};
}

OptionalUsageError check_assertion(int assertion, int allowed) {
    if ((assertion & ~allowed) == 0) return std::nullopt;
    return UsageError{MPI_ERR_ASSERT, fmt::format("passed assert={}, which is not valid for this call", assertion)};
}

}  // namespace mpisafe
