// Detects whether the calling thread had to share its core, from the kernel's run-queue statistics.
#pragma once

#include <chrono>
#include <fstream>

namespace mpisafe::bench {

class CpuContentionMonitor {
public:
    // Covers the time since construction. Always false on a kernel without scheduling statistics.
    [[nodiscard]] bool was_core_shared() const {
        constexpr double max_wait_fraction = 0.1;  // a few preemptions do not move a median
        const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start_time_;
        return read_run_queue_ns() - start_run_queue_ns_ > max_wait_fraction * elapsed.count();
    }

private:
    // Time spent runnable but not running, so a library that sleeps while it waits for a message adds nothing.
    static double read_run_queue_ns() {
        double running_ns = 0;
        double waiting_ns = 0;
        std::ifstream("/proc/thread-self/schedstat") >> running_ns >> waiting_ns;
        return waiting_ns;
    }

    std::chrono::steady_clock::time_point start_time_ = std::chrono::steady_clock::now();
    double start_run_queue_ns_ = read_run_queue_ns();
};

}  // namespace mpisafe::bench
