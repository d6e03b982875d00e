// Defines the key by which point-to-point messages are paired with their signatures.
#pragma once

#include <cstdint>
#include <optional>

namespace mpisafe {

// A communicator and tag. MPI matches the messages from one rank to another that have the same key in send order.
struct MatchKey {
    std::uint64_t communicator = 0;
    std::int64_t tag = -1;

    // Consecutive tags map to different slots, so that alternating among a few tags needs no signature update.
    static constexpr std::size_t slots = 16;
    std::size_t slot() const { return (communicator + static_cast<std::uint64_t>(tag)) % slots; }

    bool matches(std::uint64_t other_communicator, std::optional<int> other_tag) const {
        return communicator == other_communicator && (!other_tag || tag == *other_tag);
    }
    bool operator==(const MatchKey&) const = default;
};

}  // namespace mpisafe
