// Computes data checksums and classifies the mismatch in a combined digest.
#include "safety/core/collectives/argument_digest.hpp"

namespace mpisafe {

DataChecksum DataChecksum::of(const Signature& item) {
    if (item.count == 0) return {};
    const Digest& unit = item.unit->digest();
    // n nodes hash to the geometric series hash * (shift^n - 1) / (shift - 1), so hash / (shift - 1) is independent of
    // n.
    const std::uint64_t inverse = field::power(field::add(unit.shift, field::prime - 1), field::prime - 2);
    const auto per_byte = [&](std::uint64_t hash) { return mix(0, field::multiply(hash, inverse)) | 1; };
    const std::uint32_t traits = (unit.matches_anything() ? matches_anything : 0U) |
                                 (unit.is_raw_bytes() ? raw_bytes : 0U) | (item.unit->padded() ? padded : 0U);
    return {item.bytes(), item.bytes() * per_byte(unit.representation), item.bytes() * per_byte(unit.exact),
            static_cast<std::uint32_t>(item.count * unit.elements), traits};
}

MismatchKind classify_imbalance(const DataChecksum& imbalance) {
    const auto has = [&](DataChecksum::Trait trait) { return (imbalance.traits & trait) != 0; };
    if (imbalance.elements != 0 && (imbalance.bytes != 0 || has(DataChecksum::reduction))) return MismatchKind::counts;
    if (imbalance.bytes != 0)
        return has(DataChecksum::carries_no_data) ? MismatchKind::arguments : MismatchKind::signature;
    if (imbalance.exact == 0 || has(DataChecksum::matches_anything)) return MismatchKind::none;
    const bool is_benign =
        imbalance.representation == 0 || (has(DataChecksum::raw_bytes) && !has(DataChecksum::padded));
    return is_benign ? MismatchKind::portability : MismatchKind::signature;
}

MismatchKind ArgumentDigest::find_mismatch() const {
    const auto differs = [&](Field field) { return (ones & zeros & field.mask()) != 0; };
    const auto is_set_on_any_rank = [&](Field field) { return (ones & field.mask()) != 0; };
    const std::uint32_t remote_root = flow.traits & (DataChecksum::names_remote_root | DataChecksum::is_remote_root);

    if (differs(call)) return MismatchKind::call;
    if (is_set_on_any_rank(has_root) &&
        (differs(root_side) || differs(value) || remote_root == DataChecksum::names_remote_root)) {
        return MismatchKind::root;
    }
    if (differs(operation)) return MismatchKind::operation;
    if (differs(in_place) || (flow.traits & DataChecksum::misplaced_in_place) != 0) return MismatchKind::in_place;
    if (flow.traits >= DataChecksum::first_invalid) return MismatchKind::invalid;
    if (differs(value))
        return (flow.traits & DataChecksum::reduction) != 0 ? MismatchKind::counts : MismatchKind::arguments;
    const MismatchKind data_mismatch = classify_imbalance(flow);
    const bool is_benign = data_mismatch == MismatchKind::none || data_mismatch == MismatchKind::portability;
    return is_benign && (flow.traits & DataChecksum::overlapping_buffers) != 0 ? MismatchKind::overlap : data_mismatch;
}

}  // namespace mpisafe
