// Summarizes one rank's arguments to a collective in constant size. Digests combine in any order, and the combined
// digest tells every rank whether the arguments match and, if not, which differ.
#pragma once

#include <cstdint>

#include "safety/core/signature/signature.hpp"

namespace mpisafe {

// A linear checksum of transferred data, modulo 2^64. Senders add it and receivers subtract it, with a pseudo-random
// weight for each pair of ranks. The sum is zero if every pair matches, and otherwise only by hash collision.
struct DataChecksum {
    std::uint64_t bytes = 0;
    std::uint64_t representation = 0;
    std::uint64_t exact = 0;
    std::uint32_t elements = 0;
    std::uint32_t traits = 0;  // combined by bitwise OR

    enum Trait : std::uint32_t {
        matches_anything = 1 << 0,
        raw_bytes = 1 << 1,
        padded = 1 << 2,
        // Traits of the call, not of its data:
        reduction = 1 << 3,  // `elements` holds the count argument
        misplaced_in_place = 1 << 4,
        names_remote_root = 1 << 5,
        is_remote_root = 1 << 6,
        strict = 1 << 7,
        site_not_warned = 1 << 8,
        carries_no_data = 1 << 9,  // `bytes` is a checksum of another argument
        overlapping_buffers = 1 << 10,
        has_read_tag_bound = 1 << 11,  // the rank has read MPI_TAG_UB, and may pass tags derived from it to others
        // An invalid argument sets this bit or a higher one. Each bit encodes an error class.
        first_invalid = 1 << 16,
    };

    // Returns the checksum of one item. Equal signatures have equal sums, however they are divided into items.
    static DataChecksum of(const Signature& item);

    void add(const DataChecksum& other, std::uint64_t weight) {
        bytes += other.bytes * weight;
        representation += other.representation * weight;
        exact += other.exact * weight;
        elements += other.elements * static_cast<std::uint32_t>(weight);
        traits |= other.traits;
    }
};

constexpr std::uint64_t get_sender_weight(int member) { return mix(1, member) | 1; }
constexpr std::uint64_t get_receiver_weight(int member) { return mix(2, member) | 1; }

// In order of reporting priority, except that `overlap` ranks after data mismatches: a wrong count may have caused it.
enum class MismatchKind : std::uint8_t {
    none,
    call,
    root,
    operation,
    in_place,
    invalid,
    overlap,
    arguments,
    counts,
    signature,
    portability
};

struct ArgumentDigest {
    // The bit field in `ones` and `zeros` of an argument that must be equal on all ranks.
    struct Field {
        int shift, width;
        constexpr std::uint64_t mask() const { return ((std::uint64_t{1} << width) - 1) << shift; }
    };
    static constexpr Field call{0, 24}, operation{24, 5}, in_place{29, 1};
    static constexpr Field has_root{30, 1}, root_side{31, 1};
    // The root, or a hash of other arguments. Each group of an intercommunicator may use one half.
    static constexpr Field value{32, 32}, first_half{32, 16}, second_half{48, 16};

    // A rank for which a field is not significant sets its bits in neither word.
    std::uint64_t ones = 0;
    std::uint64_t zeros = 0;
    DataChecksum flow;

    void state(Field field, std::uint64_t bits) {
        ones = (ones & ~field.mask()) | (bits << field.shift & field.mask());
        zeros = (zeros & ~field.mask()) | (~bits << field.shift & field.mask());
    }

    void join(const ArgumentDigest& other) {
        ones |= other.ones;
        zeros |= other.zeros;
        flow.add(other.flow, 1);
    }

    // If true for a combination of some ranks' digests, it is true for the combination of all.
    bool conflicts() const { return (ones & zeros) != 0; }

    // Call on the combined digest of all ranks.
    MismatchKind mismatch() const {
        constexpr std::uint32_t suspect_traits =
            DataChecksum::misplaced_in_place | DataChecksum::names_remote_root | DataChecksum::overlapping_buffers;
        const bool is_suspect = (flow.traits & suspect_traits) != 0 || flow.traits >= DataChecksum::first_invalid;
        const bool balanced = (flow.bytes | flow.exact | flow.elements) == 0;
        return !conflicts() && balanced && !is_suspect ? MismatchKind::none : find_mismatch();
    }

private:
    MismatchKind find_mismatch() const;
};

// Classifies the mismatch of a sender and a receiver. `imbalance` is the sent checksum minus the received checksum.
MismatchKind classify_imbalance(const DataChecksum& imbalance);

}  // namespace mpisafe
