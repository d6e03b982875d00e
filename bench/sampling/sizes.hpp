// The message sizes that a user may request.
#pragma once

namespace mpisafe::bench {

inline constexpr const char* allowed_sizes = "a multiple of 8 B, up to 64 MiB";

// The size of every benchmark's datatype divides such a size.
constexpr bool is_allowed_size(long long bytes) { return bytes > 0 && bytes % 8 == 0 && bytes <= 64 << 20; }

}  // namespace mpisafe::bench
