// Validates the arguments of a send, a receive or a probe. Use under the Lock.
#pragma once

#include "safety/layer/validation/buffer_checks.hpp"
#include "safety/layer/validation/p2p_arguments.hpp"
#include "safety/layer/validation/thread_level.hpp"

namespace mpisafe {

inline OptionalUsageError check_envelope(const CallSite& site, int rank, int tag, MPI_Comm handle, bool receiving) {
    const Communicator* communicator = communicators->find(handle);
    if (communicator == nullptr) [[unlikely]] {
        if (OptionalUsageError usage_error = check_untracked_communicator(handle)) return usage_error;
    } else if (!communicator->has_peer(rank) && rank != MPI_PROC_NULL && !(receiving && rank == MPI_ANY_SOURCE)) {
        return make_invalid_rank_error(receiving ? "source" : "destination", rank, *communicator, MPI_ERR_RANK);
    }
    if (is_portable_tag(tag) || (receiving && tag == MPI_ANY_TAG)) [[likely]]
        return std::nullopt;
    return check_nonportable_tag(site, tag);
}

// Libraries differ on whether `count` == 0 needs a valid datatype, so that check is left to the library.
inline OptionalUsageError check_data(const CallSite& site, const void* buffer, MPI_Count count, MPI_Datatype handle,
                                     bool receiving, BufferAccessTime access) {
    if (count < 0) return make_negative_value_error("count", count, MPI_ERR_COUNT);
    const Datatype* type = count == 0 ? datatypes->find_recent(handle) : datatypes->find(handle);
    if (type == nullptr || !type->is_committed())
        return count == 0 ? OptionalUsageError() : make_invalid_type_error(handle, type);
    const Footprint footprint = type->layout().of(count, get_address(buffer));
    if (OptionalUsageError usage_error = check_buffer(site, buffer, footprint, receiving, BufferAccessTime::at_start))
        return usage_error;
    if (receiving || !process->settings.strict) type->cache_validated_count(count, receiving);
    if (access == BufferAccessTime::at_start) return std::nullopt;
    if (const auto owner = pending_receive_buffers->find_owner(footprint))
        return check_overlap_with(site, *owner, receiving);
    if (type->is_validated_count(count, receiving))
        pending_receive_buffers->cache_no_overlap(type->reach(count, get_address(buffer)), type);
    return std::nullopt;
}

// Fast path, with no function call. Returns the handles if the caches show that `transfer` is valid, as they do for
// nearly every call. Otherwise, and for any send under --strict, returns an empty result.
template <class Buffer, class Count>
[[gnu::always_inline]] inline ResolvedHandles try_validate_cached(const P2pArguments<Buffer, Count>& transfer) {
    constexpr bool receiving = !std::is_const_v<Buffer>;
    if (!is_regular_address(transfer.buffer) ||
        !(is_portable_tag(transfer.tag) || (receiving && transfer.tag == MPI_ANY_TAG))) [[unlikely]] {
        return {};
    }
    const Datatype* type = datatypes->find_recent(transfer.type);
    if (type == nullptr || !type->is_validated_count(transfer.count, receiving) ||
        !pending_receive_buffers->has_cached_no_overlap(type->reach(transfer.count, get_address(transfer.buffer)),
                                                        type)) [[unlikely]] {
        return {};
    }
    Communicator* communicator = communicators->find_recent(transfer.communicator);
    if (communicator == nullptr) [[unlikely]]
        return {};
    const bool has_peer = receiving ? communicator->has_peer(transfer.rank) || transfer.rank == MPI_ANY_SOURCE
                                    : communicator->find_peer(transfer.rank) != nullptr;
    return has_peer ? ResolvedHandles{communicator, type} : ResolvedHandles{};
}

// try_validate_cached() without the Lock or validate_calling_thread(). Always empty under MPI_THREAD_MULTIPLE.
template <class Buffer, class Count>
[[gnu::always_inline]] inline ResolvedHandles try_validate_unlocked(const P2pArguments<Buffer, Count>& transfer) {
    if (!is_last_caller_thread() || process->threaded) [[unlikely]]
        return {};
    return try_validate_cached(transfer);
}

template <class Buffer, class Count>
OptionalUsageError check_p2p_arguments(const CallSite& site, const P2pArguments<Buffer, Count>& transfer,
                                       BufferAccessTime access) {
    constexpr bool receiving = !std::is_const_v<Buffer>;
    if (try_validate_cached(transfer)) [[likely]]
        return std::nullopt;
    if (OptionalUsageError usage_error =
            check_envelope(site, transfer.rank, transfer.tag, transfer.communicator, receiving)) [[unlikely]]
        return usage_error;
    const MPI_Count count = transfer.rank == MPI_PROC_NULL ? std::min<MPI_Count>(transfer.count, 0) : transfer.count;
    return check_data(site, transfer.buffer, count, transfer.type, receiving, access);
}

// `request` is the call's request parameter, if it has one.
template <class Buffer, class Count, class... Request>
[[gnu::noinline, gnu::flatten]] int validate_p2p_arguments(const CallSite& site,
                                                           const P2pArguments<Buffer, Count>& transfer,
                                                           BufferAccessTime access, Request*... request) {
    return validate_call(site, transfer.communicator, [&] {
        return ((request == nullptr) || ...) ? make_null_pointer_error("request")
                                             : check_p2p_arguments(site, transfer, access);
    });
}

}  // namespace mpisafe
