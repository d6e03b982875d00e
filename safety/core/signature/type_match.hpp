// Defines the type matching rules between a sent signature and a receive.
#pragma once

#include <array>
#include <string>

#include "safety/core/signature/signature.hpp"

namespace mpisafe {

enum class TypeMatch : std::uint8_t {
    exact,
    same_representation,  // erroneous, but harmless on one architecture
    raw_bytes,            // likewise: MPI_BYTE against data without padding
    mismatch,
};

// Compares the first `bytes` of `sent` and `expected`, each repeated indefinitely.
TypeMatch match_types(const SignatureNode& sent, const SignatureNode& expected, std::uint64_t bytes);

// Describes where and how `sent` differs from `expected`. `match` must not be TypeMatch::exact.
std::string format_first_difference(TypeMatch match, const Signature& sent, const SignatureNode& expected);

// A direct-mapped cache of match_types(), so that a repeated message needs no tree traversal.
class TypeMatchCache {
public:
    TypeMatch operator()(const SignatureNode& sent, const SignatureNode& expected, std::uint64_t bytes) {
        return sent.key() == expected.key() ? TypeMatch::exact : look_up(sent, expected, bytes);
    }

private:
    TypeMatch look_up(const SignatureNode& sent, const SignatureNode& expected, std::uint64_t bytes);

    struct Entry {
        std::uint64_t sent = 0, expected = 0, bytes = 0;
        TypeMatch match = TypeMatch::exact;
    };
    std::array<Entry, 256> entries_;
};

}  // namespace mpisafe
