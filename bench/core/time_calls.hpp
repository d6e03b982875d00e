#pragma once

#include <chrono>

namespace mpisafe::bench {

// Returns the total seconds of `call(0)` to `call(call_count - 1)`.
double time_calls(int call_count, auto call) {
    const auto start = std::chrono::steady_clock::now();
    for (int index = 0; index < call_count; ++index) call(index);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace mpisafe::bench
