// Keeps a launch of hundreds of ranks from exhausting this machine's memory.
#pragma once

#include <chrono>

namespace mpisafe {

// Bytes that this process and its children may still allocate: the machine's free memory, or less in a control group
// with a limit.
double get_available_memory();

// The approximate bytes that `ranks` idle ranks use.
double estimate_rank_memory(int ranks);

// Throws UserError if `ranks` ranks are unlikely to fit in `available` bytes.
void require_rank_memory(int ranks, double available);

// For libraries that need far more than the estimate.
class MemoryMonitor {
public:
    // Rate-limited, so it may be called in a polling loop.
    bool check_exhausted();
    [[nodiscard]] bool was_exhausted() const { return is_exhausted_; }

private:
    std::chrono::steady_clock::time_point last_check_time_{};
    bool is_exhausted_ = false;
};

}  // namespace mpisafe
