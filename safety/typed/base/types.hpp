// Constants and value types of the typed API.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

namespace mpisafe::typed {

// The wildcards are far from -1, so that `rank - 1` on rank 0 is an invalid rank and not a wildcard.
inline constexpr int any_source = std::numeric_limits<int>::min();
inline constexpr int any_tag = any_source + 1;
// The null process, like MPI_PROC_NULL: a send to it or a receive from it does nothing.
inline constexpr int nobody = any_source + 2;
// The minimum MPI_TAG_UB that the standard guarantees.
inline constexpr int max_tag = 32767;

// Ordered from fastest to most general: each encoding supports all types that the earlier ones do.
enum class Encoding : std::uint8_t { fastest, flat, iovec, serialised };

// Describes a received message.
struct Status {
    int source = nobody;
    int tag = any_tag;
    std::size_t count = 0;  // elements; 1 for a single value
};

struct Limits {
    // The maximum that a receive may allocate for the encoded message, and separately for the containers that it fills.
    std::size_t message_bytes = std::size_t{1} << 30;
    // The maximum size of a message sent with header elision. A receive whose buffer differs from the repeated type and
    // count allocates a temporary buffer of the message's size. 0 disables header elision.
    std::size_t bare_bytes = std::size_t{4} << 20;
};

}  // namespace mpisafe::typed
