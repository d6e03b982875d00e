// Validates a put, get or accumulate call, entirely at the origin. Use under the Lock.
#pragma once

#include <optional>

#include "safety/layer/objects/datatypes.hpp"
#include "safety/layer/rma/window.hpp"
#include "safety/layer/validation/buffer_checks.hpp"

namespace mpisafe {

class RemoteAccess {
public:
    struct Local {
        const void* address;
        MPI_Count count;
        MPI_Datatype type;
    };
    struct Target {
        int rank;
        MPI_Aint displacement;
        MPI_Count count;
        MPI_Datatype type;
    };

    // Each member function checks one aspect of the call, and does nothing once an error has been found.
    RemoteAccess(const CallSite& site, Window& window, const Target& target);

    RemoteAccess& writes(const Local& origin) { return check_transfer(origin, "origin", true); }
    RemoteAccess& reads(const Local& destination, const char* role) { return check_transfer(destination, role, false); }
    RemoteAccess& accumulates(const Local& origin, MPI_Op operation, bool fetching);
    // For MPI_Fetch_and_op and MPI_Compare_and_swap.
    RemoteAccess& on_one_element(bool comparing);

    // Checks the target range and the epoch. Only request-based calls, such as MPI_Rput, pass `request`.
    OptionalUsageError finish_checks(std::optional<MPI_Request*> request = std::nullopt);
    // Also caches the `arguments` of a valid access for is_cached_valid_access().
    OptionalUsageError finish_checks(RmaValidationCache::Kind kind, const RmaValidationCache::Arguments& arguments);

private:
    bool is_checking() const { return !usage_error_ && target_.rank != MPI_PROC_NULL; }
    // Returns null if `count` and `type` describe no data or are invalid.
    const Datatype* validate_datatype(MPI_Count count, MPI_Datatype type, const char* role);
    RemoteAccess& check_transfer(const Local& local, const char* role, bool writing);
    void compare_signatures(const Signature& local, const char* role, bool writing);
    void check_range();
    void check_attached();

    const CallSite& site_;
    Window& window_;
    const Target& target_;
    const Datatype* target_type_ = nullptr;
    Span target_span_;  // relative to target_disp
    OptionalUsageError usage_error_;
};

// Fast path for an access with the same `arguments` as the last valid access of `kind`. If it returns false, the caller
// must validate the access with RemoteAccess.
[[gnu::always_inline]] inline bool is_cached_valid_access(MPI_Win handle, RmaValidationCache::Kind kind,
                                                          const RmaValidationCache::Arguments& arguments,
                                                          const void* origin, int rank, MPI_Aint displacement) {
    if (!is_last_caller_thread() || process->threaded) return false;
    Window* window = windows->find(handle);
    if (window == nullptr) return false;
    const RmaValidationCache& cached = window->validation_caches[kind];
    if (cached.arguments != arguments ||
        cached.handle_generation != handle_generation.load(std::memory_order_relaxed) ||
        !window->communicator->has_peer(rank) || !is_regular_address(origin) ||
        pending_receive_buffers->may_include(cached.origin.moved(get_address(origin)))) {
        return false;
    }
    const WindowExtent& window_extent = window->get_extent(rank);
    MPI_Aint start = 0;
    if (__builtin_mul_overflow(displacement, window_extent.unit, &start) || start < 0 ||
        start > window_extent.bytes - cached.target.end || !window->epochs.is_access_allowed(rank, false)) {
        return false;
    }
    ++process->checked;
    return true;
}

// Returns the regions attached by `world_rank`, or null if that rank shares no memory with this process.
class Attachments;
Attachments* get_attachments(int world_rank);

}  // namespace mpisafe
