// Checks single arguments that are common to all kinds of call. Use under the Lock.
#pragma once

#include "safety/layer/objects/communicators.hpp"
#include "safety/layer/objects/datatypes.hpp"
#include "safety/layer/runtime/lock.hpp"
#include "safety/layer/validation/usage_error.hpp"

namespace mpisafe {

// The smallest MPI_TAG_UB that the standard allows.
inline constexpr int max_portable_tag = 32767;

// A program that has read MPI_TAG_UB may derive its tags from it, so then every valid tag counts as portable.
inline constinit std::atomic<unsigned> portable_tag_limit = max_portable_tag;

inline bool is_portable_tag(int tag) {
    return static_cast<unsigned>(tag) <= portable_tag_limit.load(std::memory_order_relaxed);
}
inline bool has_read_tag_bound() { return is_portable_tag(max_portable_tag + 1); }
inline void record_tag_bound_read() {
    if (active) portable_tag_limit.store(process->tag_upper_bound, std::memory_order_relaxed);
}

// False for null, which is also MPI_BOTTOM, and for MPI_IN_PLACE.
inline bool is_regular_address(const void* buffer) { return buffer != nullptr && buffer != MPI_IN_PLACE; }

UsageError make_negative_value_error(const char* parameter, MPI_Count value, int error_class);
UsageError make_null_pointer_error(const char* parameter);
UsageError make_invalid_rank_error(const char* parameter, int rank, const Communicator& communicator, int error_class);

// For a `handle` that the layer does not track, which may still be valid.
OptionalUsageError check_untracked_communicator(MPI_Comm handle);

// For a datatype that need not be committed.
OptionalUsageError check_type_handle(MPI_Datatype handle);
// Explains why `handle` cannot be used for communication. `known` is its entry, or null.
UsageError make_invalid_type_error(MPI_Datatype handle, const Datatype* known);

// For a `tag` that is neither portable nor a wildcard. Warns if it is valid in this library.
OptionalUsageError check_nonportable_tag(const CallSite& site, int tag);

// For a `buffer` that fails is_regular_address(). `footprint` includes the buffer's address.
OptionalUsageError check_special_buffer(const void* buffer, const Footprint& footprint, bool receiving);

}  // namespace mpisafe
