#include "safety/layer/rma/access.hpp"

#include <fmt/format.h>

#include "safety/layer/mpi/type_contents.hpp"
#include "safety/layer/receives/signature_check.hpp"
#include "safety/layer/transport/peers.hpp"
#include "safety/layer/validation/reduction_op.hpp"

namespace mpisafe {

Attachments* get_attachments(int world_rank) {
    RankControlBlock* control_block = shared_memory_segment->control_block(world_rank);
    return control_block == nullptr ? nullptr : &control_block->attachments;
}

RemoteAccess::RemoteAccess(const CallSite& site, Window& window, const Target& target)
    : site_(site), window_(window), target_(target), usage_error_(check_target_rank(window, target.rank)) {
    if (!is_checking()) return;
    if (const Datatype* datatype = validate_datatype(target.count, target.type, "target")) {
        target_type_ = datatype;
        target_span_ = datatype->span(target.count);
    }
}

const Datatype* RemoteAccess::validate_datatype(MPI_Count count, MPI_Datatype type, const char* role) {
    const Datatype* datatype = count > 0 ? datatypes->find(type) : nullptr;
    if (datatype != nullptr && datatype->is_committed()) [[likely]]
        return datatype->bytes != 0 ? datatype : nullptr;
    if (count < 0)
        usage_error_ = UsageError{MPI_ERR_COUNT, fmt::format("passed a count of {} for the {}", count, role)};
    if (count > 0) usage_error_ = make_invalid_type_error(type, datatype);
    return nullptr;
}

RemoteAccess& RemoteAccess::check_transfer(const Local& local, const char* role, bool writing) {
    if (!is_checking()) return *this;
    const Datatype* datatype = validate_datatype(local.count, local.type, role);
    if (datatype == nullptr) {
        if (!usage_error_ && !writing && target_type_ != nullptr)
            compare_signatures(target_type_->signature.times(0), role, writing);
        return *this;
    }
    const Footprint footprint = datatype->layout().of(local.count, get_address(local.address));
    usage_error_ = check_buffer(site_, local.address, footprint, !writing, BufferAccessTime::at_call);
    if (!usage_error_ && writing && target_type_ != nullptr &&
        target_type_->layout().of(target_.count).overlaps_itself())
        usage_error_ = make_self_overlap_error();
    if (!usage_error_ && (datatype != target_type_ || local.count != target_.count))
        compare_signatures(datatype->signature.times(local.count), role, writing);
    return *this;
}

// Applies the type matching rules of a send and its receive.
[[gnu::noinline]] void RemoteAccess::compare_signatures(const Signature& local, const char* role, bool writing) {
    const Signature remote = target_type_ != nullptr ? target_type_->signature.times(target_.count) : local.times(0);
    const Signature& sent = writing ? local : remote;
    const Signature& expected = writing ? remote : local;
    const std::optional<Check> check = find_failed_check(sent, expected);
    if (!check) return;
    usage_error_ = warn_or_make_error(*check, site_, [&] {
        const std::string detail =
            *check == Check::truncation
                ? fmt::format("{} bytes do not fit in {}", sent.bytes(), expected.bytes())
                : format_first_difference(match_signatures(sent, expected), sent, *expected.unit);
        return fmt::format("passed {} for the {}, but {} for target {}\n{}", local.text(), role, remote.text(),
                           target_.rank, detail);
    });
}

RemoteAccess& RemoteAccess::accumulates(const Local& origin, MPI_Op operation, bool fetching) {
    if (!is_checking()) return *this;
    const ReductionOpInfo reduction_op(operation);
    if (operation == MPI_NO_OP && !fetching) {
        usage_error_ = UsageError{MPI_ERR_OP, "passed op=MPI_NO_OP, which is valid only in a call that fetches data"};
    } else if (reduction_op.kind == ReductionOpInfo::Kind::custom) {
        usage_error_ =
            UsageError{MPI_ERR_OP, "passed a user-defined op, but this call requires a predefined operation"};
    } else if (reduction_op.kind != ReductionOpInfo::Kind::one_sided) {
        usage_error_ = reduction_op.check_datatype(site_, target_type_);
    }
    return operation == MPI_NO_OP ? *this : writes(origin);
}

RemoteAccess& RemoteAccess::on_one_element(bool comparing) {
    if (!is_checking() || target_type_ == nullptr) return *this;
    const Digest& digest = target_type_->signature.unit->digest();
    if (!target_type_->is_predefined && is_derived(target_.type)) {
        usage_error_ =
            UsageError{MPI_ERR_TYPE, "passed a derived datatype, but this call requires a predefined datatype"};
    } else if (comparing && (digest.has(Encoding::real) || digest.has(Encoding::extended_real))) {
        usage_error_ =
            UsageError{MPI_ERR_TYPE, fmt::format("passed {}, but only integers, logicals and bytes can be compared",
                                                 target_type_->signature.text())};
    }
    return *this;
}

void RemoteAccess::check_range() {
    const WindowExtent& window_extent = window_.get_extent(target_.rank);
    const Offset start = Offset{target_.displacement} * window_extent.unit;
    if (start >= 0 && start + target_span_.begin >= 0 && start + target_span_.end <= window_extent.bytes) [[likely]]
        return;
    if (start < 0) {
        usage_error_ =
            UsageError{MPI_ERR_DISP, fmt::format("passed a negative target_disp of {}", target_.displacement)};
        return;
    }
    usage_error_ = UsageError{
        Check::invalid_rma_range,
        fmt::format("accessed bytes {} to {} of target {}, whose window has {} bytes\n"
                    "{} at displacement {}, in units of {} bytes",
                    start + target_span_.begin, start + target_span_.end - 1, target_.rank, window_extent.bytes,
                    target_type_->signature.times(target_.count).text(), target_.displacement, window_extent.unit)};
}

// A datatype may span several attached regions, so only its first and last bytes are certain to be attached.
[[gnu::noinline]] void RemoteAccess::check_attached() {
    const Attachments* attachments = get_attachments(window_.communicator->peer(target_.rank).rank);
    if (attachments == nullptr || !attachments->is_complete() || !windows->are_all_calls_interposed()) return;
    for (const Offset offset : {target_span_.begin, target_span_.end - 1}) {
        const auto address = static_cast<std::uintptr_t>(target_.displacement + offset);
        if (attachments->holds(window_.id, address)) continue;
        usage_error_ =
            UsageError{Check::invalid_rma_range,
                       fmt::format("accessed address {:#x} of target {}, which has not attached it\n{} at {:#x}",
                                   address, target_.rank, target_type_->signature.times(target_.count).text(),
                                   static_cast<std::uintptr_t>(target_.displacement))};
        return;
    }
}

OptionalUsageError RemoteAccess::finish_checks(std::optional<MPI_Request*> request) {
    ++process->checked;
    if (!usage_error_ && request == nullptr)
        usage_error_ = UsageError{MPI_ERR_ARG, "passed a null pointer for the request"};
    if (is_checking() && target_type_ != nullptr) {
        if (window_.dynamic) {
            check_attached();
        } else {
            check_range();
        }
    }
    if (is_checking() && !window_.epochs.is_access_allowed(target_.rank, request.has_value()))
        usage_error_ = window_.epochs.make_epoch_error(target_.rank, request.has_value());
    if (usage_error_ && request.value_or(nullptr) != nullptr) **request = MPI_REQUEST_NULL;
    return std::move(usage_error_);
}

OptionalUsageError RemoteAccess::finish_checks(RmaValidationCache::Kind kind,
                                               const RmaValidationCache::Arguments& arguments) {
    if (OptionalUsageError usage_error = finish_checks()) return usage_error;
    if (target_type_ != nullptr && arguments.count > 0 && !window_.dynamic && target_span_.begin >= 0) {
        window_.validation_caches[kind] = {
            arguments,
            handle_generation,
            datatypes->find(arguments.type)->layout().of(arguments.count).bounds(),
            {static_cast<std::int64_t>(target_span_.begin), static_cast<std::int64_t>(target_span_.end)}};
    }
    return std::nullopt;
}

}  // namespace mpisafe
