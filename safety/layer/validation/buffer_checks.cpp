// Implements the slow paths of the buffer checks, and formats their usage errors.
#include "safety/layer/validation/buffer_checks.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "safety/layer/runtime/call_context.hpp"

namespace mpisafe {

// If neither `buffer` nor either end of `bounds` is mapped, the buffer may be in device memory.
[[gnu::noinline, gnu::cold]] OptionalUsageError check_buffer_is_mapped(const void* buffer, Range bounds) {
    const auto is_mapped = [](std::uint64_t address) {
        return msync(reinterpret_cast<void*>(address - address % getpagesize()), 1, MS_ASYNC) == 0 || errno != ENOMEM;
    };
    const std::uint64_t first = bounds.begin;
    const std::uint64_t last = bounds.end - 1;
    if (is_mapped(first) ? is_mapped(last) : !is_mapped(last) && !is_mapped(get_address(buffer))) return std::nullopt;
    return UsageError{MPI_ERR_BUFFER,
                      fmt::format("passed a buffer whose datatype reaches address {:#x}, which is not mapped",
                                  is_mapped(first) ? last : first)};
}

[[gnu::noinline, gnu::cold]] UsageError make_self_overlap_error() {
    return {Check::buffer_overlap, "passed a receive buffer in which two elements share memory"};
}

// Programs post the receive for a reply, then send the request from the same buffer, as ScaLAPACK does. The standard
// forbids that, but the reply cannot arrive before the request has been read.
[[gnu::noinline, gnu::cold]] OptionalUsageError check_overlap_with(const CallSite& site, const BufferOwner& owner,
                                                                   bool receiving) {
    const CallContext query(site);  // defers errors; the owner's own wait raises them
    const Check check = receiving || owner.has_received() ? Check::buffer_overlap : Check::send_from_incomplete_receive;
    return warn_or_make_error(check, site, [&] {
        return fmt::format(
            "passed a {} buffer that overlaps that of a pending {}{}", receiving ? "receive" : "send",
            owner.site.text(),
            reporter->is_warning(check)
                ? "\nthat call is incomplete, so the data is intact unless its message arrives during the send"
                : "");
    });
}

[[gnu::noinline, gnu::cold]] UsageError make_aliasing_error(const char* remedy) {
    return {Check::buffer_overlap,
            fmt::format("passed send and receive buffers that overlap; {} is meant for that", remedy)};
}

}  // namespace mpisafe
