// Implements the watchdog thread and the stall warning.
#include "safety/layer/progress/stall_watchdog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <utility>

namespace mpisafe {

void StallWatchdog::start_thread() {
    if (!active) return;
    const Lock lock;
    if (thread_ != nullptr) return;
    // The thread inherits the signal mask, and must not receive the program's signals.
    sigset_t all;
    sigset_t previous_mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous_mask);
    try {
        thread_ = new std::jthread([this](const std::stop_token& stop) { run_thread(stop); });
    } catch (const std::system_error&) {
        // If the thread cannot be created, the process runs without these warnings.
    }
    pthread_sigmask(SIG_SETMASK, &previous_mask, nullptr);
}

void StallWatchdog::stop_thread() { delete std::exchange(thread_, nullptr); }

void StallWatchdog::run_thread(const std::stop_token& stop) {
    using Seconds = std::chrono::duration<double>;
    using Clock = std::chrono::steady_clock;
    thread_id_ = gettid();
    const Seconds timeout(process->settings.stall_seconds);
    const Seconds poll_interval = std::clamp(timeout / 8, Seconds(0.01), Seconds(60));
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stop_condition;
    std::uint64_t last_sequence = 0;
    Clock::time_point start_time;
    while (!stop_condition.wait_for(lock, stop, poll_interval, [&] { return stop.stop_requested(); })) {
        const std::uint64_t sequence = sequence_.load(std::memory_order_acquire);
        if (sequence != std::exchange(last_sequence, sequence)) {
            start_time = Clock::now();
        } else if (sequence % 2 != 0 && Clock::now() - start_time >= timeout) {
            warn(sequence);
        }
    }
}

void StallWatchdog::warn(std::uint64_t sequence) const {
    CallSite site(function_);
    site.return_address = return_address_;
    const int awaited = awaited_;
    if (sequence_ != sequence) return;
    const std::string target = awaited >= 0              ? fmt::format("target {} of a window", awaited)
                               : awaited == window_peers ? "the other ranks of a window"
                                                         : "an untracked request";
    report_stall(site, fmt::format("has waited {} s for {}", process->settings.stall_seconds, target));
}

void report_stall(const CallSite& site, const std::string& wait) {
    if (site.return_address == nullptr) return;
    reporter->report_unless_repeated(Check::stall, site, [&] {
        return fmt::format("rank {} {}\nno deadlock is proven, so the program may only be slow", process->rank, wait);
    });
}

}  // namespace mpisafe
