// Implements the slow paths of the argument checks, and formats their usage errors.
#include "safety/layer/validation/argument_checks.hpp"

#include <fmt/format.h>

#include "safety/layer/mpi/quirks.hpp"
#include "safety/layer/objects/live_handles.hpp"

namespace mpisafe {

[[gnu::noinline, gnu::cold]] UsageError make_negative_value_error(const char* parameter, MPI_Count value,
                                                                  int error_class) {
    return {error_class, fmt::format("passed a {} of {}", parameter, value)};
}

[[gnu::noinline, gnu::cold]] UsageError make_null_pointer_error(const char* parameter) {
    return {MPI_ERR_ARG, fmt::format("passed a null pointer for the {}", parameter)};
}

[[gnu::noinline, gnu::cold]] UsageError make_invalid_rank_error(const char* parameter, int rank,
                                                                const Communicator& communicator, int error_class) {
    return {error_class,
            fmt::format("passed {} {}, but the {} has ranks 0 to {}", parameter, rank,
                        communicator.inter ? "remote group" : "communicator", communicator.peer_count - 1)};
}

[[gnu::noinline]] OptionalUsageError check_untracked_communicator(MPI_Comm handle) {
    if (handle == MPI_COMM_NULL || handle == MPI_Comm{}) return UsageError{MPI_ERR_COMM, "passed a null communicator"};
    // Open MPI would use the freed memory, but has removed `handle` from its f2c table. MPICH does its own check.
    if (is_open_mpi && PMPI_Comm_f2c(PMPI_Comm_c2f(handle)) != handle)
        return UsageError{MPI_ERR_COMM, "passed a communicator that has been freed"};
    return std::nullopt;
}

[[gnu::noinline]] OptionalUsageError check_type_handle(MPI_Datatype handle) {
    if (is_null(handle)) return UsageError{MPI_ERR_TYPE, "passed a null datatype"};
    if (const Datatype* known = datatypes->find_recent(handle); known != nullptr && known->is_predefined)
        return std::nullopt;
    if (handles->types.is_freed(handle)) return UsageError{MPI_ERR_TYPE, "passed a datatype that has been freed"};
    return std::nullopt;
}

[[gnu::noinline, gnu::cold]] UsageError make_invalid_type_error(MPI_Datatype handle, const Datatype* known) {
    if (known != nullptr) return {MPI_ERR_TYPE, "passed a datatype that has not been committed"};
    return check_type_handle(handle).value_or(
        UsageError{MPI_ERR_TYPE, "passed a datatype that is not a valid MPI_Datatype handle"});
}

[[gnu::noinline]] OptionalUsageError check_nonportable_tag(const CallSite& site, int tag) {
    if (tag < 0) return make_negative_value_error("tag", tag, MPI_ERR_TAG);
    if (tag > process->tag_upper_bound)
        return UsageError{MPI_ERR_TAG,
                          fmt::format("passed tag {}, but MPI_TAG_UB is {}", tag, process->tag_upper_bound)};
    return warn_or_make_error(Check::tag_portability, site, [&] {
        return fmt::format("passed tag {}; this library allows up to {}, but others may stop at {}", tag,
                           process->tag_upper_bound, max_portable_tag);
    });
}

[[gnu::noinline]] OptionalUsageError check_special_buffer(const void* buffer, const Footprint& footprint,
                                                          bool receiving) {
    // With MPI_BOTTOM, the datatype's displacements are addresses, and no object lies in the first page.
    constexpr std::int64_t min_address = 4096;
    const char* side = receiving ? "receive" : "send";
    if (footprint.empty()) return std::nullopt;
    if (buffer == MPI_IN_PLACE)
        return UsageError{MPI_ERR_BUFFER, fmt::format("passed MPI_IN_PLACE as a {} buffer", side)};
    if (footprint.bounds().begin >= min_address) return std::nullopt;
    return UsageError{MPI_ERR_BUFFER, fmt::format("passed a null {} buffer", side)};
}

}  // namespace mpisafe
