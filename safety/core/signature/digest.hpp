// Summarizes a sequence of basic types in a polynomial hash, which supports concatenation and repetition in constant
// space.
#pragma once

#include <cstdint>
#include <string_view>

#include "safety/core/support/hash.hpp"

namespace mpisafe {

// Arithmetic modulo the Mersenne prime 2^61 - 1. Modulo 2^64, a Thue-Morse sequence of 11 nested structs would collide.
namespace field {

inline constexpr std::uint64_t prime = (std::uint64_t{1} << 61) - 1;
// A primitive root, so that no two byte offsets share a power.
inline constexpr std::uint64_t base = 0x0b5ad4eceda1ce2f;

constexpr std::uint64_t add(std::uint64_t a, std::uint64_t b) { return a + b >= prime ? a + b - prime : a + b; }

constexpr std::uint64_t multiply(std::uint64_t a, std::uint64_t b) {
    const __uint128_t product = static_cast<__uint128_t>(a) * b;
    return add(static_cast<std::uint64_t>(product) & prime, static_cast<std::uint64_t>(product >> 61));
}

constexpr std::uint64_t power(std::uint64_t value, std::uint64_t exponent) {
    std::uint64_t result = 1;
    for (; exponent != 0; exponent >>= 1, value = multiply(value, value)) {
        if ((exponent & 1) != 0) result = multiply(result, value);
    }
    return result;
}

}  // namespace field

// How a basic type stores its value. Types of one encoding and size are interchangeable on one architecture.
enum class Encoding : std::uint8_t {
    signed_integer,
    unsigned_integer,
    real,
    extended_real,
    complex,
    extended_complex,
    boolean,
    logical,
    byte,
    any,  // MPI_PACKED, and types that the layer cannot decode
};

struct Digest {
    std::uint64_t bytes = 0;
    std::uint64_t elements = 0;
    // Both hashes are the sum, over the elements, of code(element) * base^(its offset in the packed bytes).
    std::uint64_t exact = 0;
    std::uint64_t representation = 0;
    std::uint64_t shift = 1;      // base^bytes
    std::uint32_t encodings = 0;  // one bit for each Encoding present
    std::uint32_t widths = 0;     // the bitwise OR of all scalar sizes

    static constexpr Digest of_basic(std::string_view name, Encoding encoding, std::uint64_t size) {
        Digest digest = encoding == Encoding::complex            ? scalar(Encoding::real, size / 2).repeated(2)
                        : encoding == Encoding::extended_complex ? scalar(Encoding::extended_real, size / 2).repeated(2)
                                                                 : scalar(encoding, size);
        digest.elements = 1;
        digest.exact = code(hash_string(name));
        return digest;
    }

    constexpr Digest then(const Digest& next) const {
        return {bytes + next.bytes,
                elements + next.elements,
                field::add(exact, field::multiply(shift, next.exact)),
                field::add(representation, field::multiply(shift, next.representation)),
                field::multiply(shift, next.shift),
                encodings | next.encodings,
                widths | next.widths};
    }

    constexpr Digest repeated(std::uint64_t count) const {
        Digest result;
        for (Digest doubled = *this; count != 0; count >>= 1, doubled = doubled.then(doubled)) {
            if ((count & 1) != 0) result = result.then(doubled);
        }
        return result;
    }

    constexpr bool has(Encoding encoding) const { return (encodings & bit(encoding)) != 0; }
    constexpr bool matches_anything() const { return has(Encoding::any); }
    constexpr bool is_raw_bytes() const { return encodings == bit(Encoding::byte); }
    constexpr bool is_mixed() const { return (encodings & (encodings - 1)) != 0 || (widths & (widths - 1)) != 0; }

    constexpr bool operator==(const Digest&) const = default;

private:
    static constexpr std::uint32_t bit(Encoding encoding) { return 1U << static_cast<unsigned>(encoding); }
    static constexpr std::uint64_t code(std::uint64_t seed) { return seed % (field::prime - 1) + 1; }

    static constexpr Digest scalar(Encoding encoding, std::uint64_t size) {
        const std::uint64_t representation = code(mix(bit(encoding), size));
        return {size,
                1,
                0,
                representation,
                field::power(field::base, size),
                bit(encoding),
                static_cast<std::uint32_t>(size)};
    }
};

}  // namespace mpisafe
