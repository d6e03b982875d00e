// Identifies an MPI_Op, and classifies its support for a datatype.
#include "safety/layer/validation/reduction_op.hpp"

#include <fmt/format.h>

#include <array>

#include "safety/layer/mpi/predefined_types.hpp"
#include "safety/layer/objects/live_handles.hpp"
#include "safety/layer/runtime/call_context.hpp"

namespace mpisafe {
namespace {

enum class OpSupport : std::uint8_t { standard, common, none };

OpSupport get_op_support(ReductionOpInfo::Kind kind, const Datatype& type) {
    using enum ReductionOpInfo::Kind;
    const Digest& unit = type.signature.unit->digest();
    const std::uint64_t elements = unit.elements * type.signature.count;
    if (unit.matches_anything() || elements == 0) return OpSupport::standard;
    if (kind == min_max_location) return elements % 2 == 0 ? OpSupport::standard : OpSupport::none;
    // Some libraries apply a predefined operation to a derived array of one basic type, so that is left to the library.
    if (unit.elements > 1 || (elements > 1 && type.is_predefined)) return OpSupport::none;

    const auto select_support = [](bool standard, bool common) {
        return standard ? OpSupport::standard : common ? OpSupport::common : OpSupport::none;
    };
    if (type.handle == MPI_CHAR || type.handle == MPI_WCHAR || type.handle == MPI_CHARACTER) return OpSupport::common;
    if (unit.is_raw_bytes()) return select_support(kind == bitwise, true);
    if (unit.has(Encoding::boolean) || unit.has(Encoding::logical)) return select_support(kind == logical, true);
    if (!unit.has(Encoding::real) && !unit.has(Encoding::extended_real)) return OpSupport::standard;
    const bool is_complex = unit.bytes != unit.widths;
    return select_support(kind == arithmetic || (kind == min_max && !is_complex), kind == logical && !is_complex);
}

}  // namespace

[[gnu::noinline]] ReductionOpInfo::ReductionOpInfo(MPI_Op operation) : handle(operation) {
    using enum Kind;
    static const std::array<std::pair<std::pair<MPI_Op, const char*>, Kind>, 15> predefined{{
        {MPISAFE_NAMED(MPI_SUM), arithmetic},
        {MPISAFE_NAMED(MPI_MAX), min_max},
        {MPISAFE_NAMED(MPI_MIN), min_max},
        {MPISAFE_NAMED(MPI_PROD), arithmetic},
        {MPISAFE_NAMED(MPI_LAND), logical},
        {MPISAFE_NAMED(MPI_LOR), logical},
        {MPISAFE_NAMED(MPI_LXOR), logical},
        {MPISAFE_NAMED(MPI_BAND), bitwise},
        {MPISAFE_NAMED(MPI_BOR), bitwise},
        {MPISAFE_NAMED(MPI_BXOR), bitwise},
        {MPISAFE_NAMED(MPI_MAXLOC), min_max_location},
        {MPISAFE_NAMED(MPI_MINLOC), min_max_location},
        {MPISAFE_NAMED(MPI_REPLACE), one_sided},
        {MPISAFE_NAMED(MPI_NO_OP), one_sided},
        {MPISAFE_NAMED(MPI_OP_NULL), invalid},
    }};
    if (operation == MPI_Op{}) operation = MPI_OP_NULL;
    while (number < predefined.size() && predefined[number].first.first != operation) ++number;
    if (number < predefined.size()) {
        name = predefined[number].first.second;
        kind = predefined[number].second;
    } else if (handles->operations.is_freed(operation)) {
        name = "an operation that has been freed";
        kind = invalid;
    } else if (int commutes = 0; !succeeds_silently([&] { return PMPI_Op_commutative(operation, &commutes); })) {
        name = "an op that is not a valid MPI_Op handle";
        kind = invalid;
    } else {
        name = commutes != 0 ? "a commutative user-defined operation" : "a non-commutative user-defined operation";
        number += commutes != 0 ? 1 : 2;
    }
}

OptionalUsageError ReductionOpInfo::check_datatype(const CallSite& site, const Datatype* type) const {
    if (kind == Kind::invalid) return UsageError{MPI_ERR_OP, fmt::format("passed {}", name)};
    if (kind == Kind::one_sided)
        return UsageError{MPI_ERR_OP, fmt::format("passed {}, which is for one-sided calls", name)};
    if (kind == Kind::custom || type == nullptr) return std::nullopt;
    const OpSupport support = get_op_support(kind, *type);
    if (support == OpSupport::standard) [[likely]]
        return std::nullopt;

    const auto description = [&] {
        return fmt::format("passed {}, which is not defined on {}", name, type->signature.text());
    };
    if (support == OpSupport::none || process->settings.strict) return UsageError{MPI_ERR_OP, description()};
    return warn_or_make_error(Check::type_portability, site,
                              [&] { return description() + ", though some libraries allow it"; });
}

}  // namespace mpisafe
