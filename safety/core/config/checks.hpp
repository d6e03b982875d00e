// The registry of checks. A test compares it with docs/checks.md.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace mpisafe {

enum class Severity : std::uint8_t {
    warning,
    error,
    hard_error  // the call cannot continue, so no setting downgrades it
};

// In the order of check_table.
enum class Check : std::uint8_t {
    type_mismatch,
    truncation,
    type_portability,
    collective_call,
    collective_root,
    collective_operation,
    collective_in_place,
    collective_counts,
    collective_signature,
    collective_arguments,
    collective_order,
    invalid_argument,
    invalid_state,
    invalid_rma_range,
    invalid_rma_epoch,
    buffer_overlap,
    send_from_incomplete_receive,
    buffer_type,
    deadlock,
    collective_deadlock,
    stall,
    tag_portability,
    leak,
    abort_code,
};

struct CheckInfo {
    Check check;
    const char* name;
    Severity severity;
    Severity strict_severity;
    std::string_view error_class;  // empty if the call returns no error, or if the class depends on the argument

    // The name without its suffix. A suppression of "deadlock" covers "deadlock.collective".
    constexpr std::string_view get_family() const {
        return std::string_view(name).substr(0, std::string_view(name).find('.'));
    }
};

// clang-format off
inline constexpr auto check_table = [] {
    using enum Check;
    using enum Severity;
    return std::to_array<CheckInfo>({
        {type_mismatch, "type-mismatch", error, error, "MPI_ERR_TYPE"},
        {truncation, "truncation", error, error, "MPI_ERR_TRUNCATE"},
        {type_portability, "type-portability", warning, error, "MPI_ERR_TYPE"},
        {collective_call, "collective-mismatch.call", error, error, "MPI_ERR_OTHER"},
        {collective_root, "collective-mismatch.root", error, error, "MPI_ERR_ROOT"},
        {collective_operation, "collective-mismatch.operation", error, error, "MPI_ERR_OP"},
        {collective_in_place, "collective-mismatch.in-place", error, error, "MPI_ERR_BUFFER"},
        {collective_counts, "collective-mismatch.counts", error, error, "MPI_ERR_COUNT"},
        {collective_signature, "collective-mismatch.signature", error, error, "MPI_ERR_TYPE"},
        {collective_arguments, "collective-mismatch.arguments", error, error, "MPI_ERR_ARG"},
        {collective_order, "collective-mismatch.order", hard_error, hard_error, ""},
        {invalid_argument, "invalid-argument", error, error, ""},
        {invalid_state, "invalid-argument.state", hard_error, hard_error, ""},
        {invalid_rma_range, "invalid-argument.range", error, error, "MPI_ERR_RMA_RANGE"},
        {invalid_rma_epoch, "invalid-argument.epoch", error, error, "MPI_ERR_RMA_SYNC"},
        {buffer_overlap, "buffer-overlap", error, error, "MPI_ERR_BUFFER"},
        {send_from_incomplete_receive, "buffer-overlap", warning, error, "MPI_ERR_BUFFER"},
        {buffer_type, "buffer-type", error, error, "MPI_ERR_TYPE"},
        // A downgraded deadlock keeps waiting, as it would without the layer. It cannot be downgraded if the layer's
        // own synchronization may have caused it.
        {deadlock, "deadlock", error, hard_error, ""},
        {collective_deadlock, "deadlock.collective", hard_error, hard_error, ""},
        {stall, "stall", warning, warning, ""},
        {tag_portability, "tag-portability", warning, warning, ""},
        {leak, "leak", warning, warning, ""},
        {abort_code, "abort-code", warning, warning, ""},
    });
}();
// clang-format on

constexpr const CheckInfo& get_check_info(Check check) { return check_table.at(static_cast<std::size_t>(check)); }

static_assert(
    [] {
        for (const CheckInfo& info : check_table) {
            if (&get_check_info(info.check) != &info) return false;
        }
        return true;
    }(),
    "check_table must list the checks in the order of the enumeration");

}  // namespace mpisafe
