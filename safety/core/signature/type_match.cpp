// Compares signatures by their prefix digests, and finds the first difference by binary search.
#include "safety/core/signature/type_match.hpp"

namespace mpisafe {
namespace {

std::string find_first_difference(const Signature& sent, const SignatureNode& expected, std::uint64_t Digest::*hash) {
    std::uint64_t equal_count = 0;
    std::uint64_t unequal_count = sent.digest().elements;
    while (unequal_count - equal_count > 1) {
        const std::uint64_t middle = equal_count + (unequal_count - equal_count) / 2;
        const auto sent_prefix = sent.unit->prefix(&Digest::elements, middle);
        const auto expected_prefix = sent_prefix ? expected.prefix(&Digest::bytes, sent_prefix->bytes) : std::nullopt;
        if (expected_prefix && (*sent_prefix).*hash == (*expected_prefix).*hash) {
            equal_count = middle;
        } else {
            unequal_count = middle;
        }
    }
    const bool described = sent.unit->prefix(&Digest::elements, unequal_count).has_value();
    return std::string("first difference at ") + (described ? "" : "or after ") + "element " +
           std::to_string(equal_count);
}

}  // namespace

TypeMatch match_types(const SignatureNode& sent, const SignatureNode& expected, std::uint64_t bytes) {
    if (bytes == 0 || sent.digest().matches_anything() || expected.digest().matches_anything()) return TypeMatch::exact;
    const auto sent_prefix = sent.prefix(&Digest::bytes, bytes);
    const auto expected_prefix = expected.prefix(&Digest::bytes, bytes);
    if (!sent_prefix || !expected_prefix) return TypeMatch::mismatch;
    if (sent_prefix->exact == expected_prefix->exact) return TypeMatch::exact;
    if (sent_prefix->representation == expected_prefix->representation) return TypeMatch::same_representation;
    if ((sent_prefix->is_raw_bytes() && !expected.padded()) || (expected_prefix->is_raw_bytes() && !sent.padded())) {
        return TypeMatch::raw_bytes;
    }
    return TypeMatch::mismatch;
}

std::string format_first_difference(TypeMatch match, const Signature& sent, const SignatureNode& expected) {
    if (match == TypeMatch::same_representation) {
        return find_first_difference(sent, expected, &Digest::exact) +
               ", between types that are alike only on some machines";
    }
    if (match == TypeMatch::raw_bytes) return "MPI_BYTE matches only MPI_BYTE, although this data has no padding here";
    if ((sent.unit->digest().is_raw_bytes() && expected.padded()) ||
        (expected.digest().is_raw_bytes() && sent.unit->padded())) {
        return "first difference at element 0: the struct has padding, which raw bytes carry and its datatype skips";
    }
    return find_first_difference(sent, expected, &Digest::representation);
}

TypeMatch TypeMatchCache::look_up(const SignatureNode& sent, const SignatureNode& expected, std::uint64_t bytes) {
    Entry& entry = entries_[mix(sent.key(), expected.key() + bytes) % entries_.size()];
    if (entry.sent != sent.key() || entry.expected != expected.key() || entry.bytes != bytes) {
        entry = {sent.key(), expected.key(), bytes, match_types(sent, expected, bytes)};
    }
    return entry.match;
}

}  // namespace mpisafe
