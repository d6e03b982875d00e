// Checks the memory that a call accesses. Use under the Lock. Footprints hold absolute addresses.
#pragma once

#include "safety/layer/validation/argument_checks.hpp"
#include "safety/layer/validation/pending_receive_buffers.hpp"

namespace mpisafe {

// A persistent request touches its buffer only once it is started.
enum class BufferAccessTime : std::uint8_t { at_call, at_start };

OptionalUsageError check_buffer_is_mapped(const void* buffer, Range bounds);
UsageError make_self_overlap_error();
// A send from the buffer of an incomplete receive is only a warning, except under --strict.
OptionalUsageError check_overlap_with(const CallSite& site, const BufferOwner& owner, bool receiving);
UsageError make_aliasing_error(const char* remedy);

inline OptionalUsageError check_pending_overlap(const CallSite& site, const Footprint& footprint, bool receiving) {
    const std::optional<BufferOwner> owner = pending_receive_buffers->find_owner(footprint);
    return owner ? check_overlap_with(site, *owner, receiving) : OptionalUsageError();
}

inline OptionalUsageError check_buffer(const CallSite& site, const void* buffer, const Footprint& footprint,
                                       bool receiving, BufferAccessTime access) {
    if (!is_regular_address(buffer)) [[unlikely]] {
        if (OptionalUsageError usage_error = check_special_buffer(buffer, footprint, receiving)) return usage_error;
    }
    if (footprint.bounds().length() > suspicious_length) [[unlikely]] {
        if (OptionalUsageError usage_error = check_buffer_is_mapped(buffer, footprint.bounds())) return usage_error;
    }
    if (receiving && footprint.overlaps_itself()) return make_self_overlap_error();
    return access == BufferAccessTime::at_call ? check_pending_overlap(site, footprint, receiving)
                                               : OptionalUsageError();
}

}  // namespace mpisafe
