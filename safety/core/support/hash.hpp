// Defines hash functions whose results are the same in every process.
#pragma once

#include <cstdint>
#include <string_view>

namespace mpisafe {

// Hashes two words into one with the SplitMix64 finalizer.
constexpr std::uint64_t mix(std::uint64_t a, std::uint64_t b) {
    std::uint64_t z = a * 0x9e3779b97f4a7c15 + b;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
}

constexpr std::uint64_t hash_string(std::string_view text) {
    std::uint64_t hash = text.size();
    for (const char character : text) hash = mix(hash, static_cast<unsigned char>(character));
    return hash;
}

}  // namespace mpisafe
