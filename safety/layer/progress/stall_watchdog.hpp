// Warns of long calls that block inside the library and have no nonblocking form to poll. The watchdog thread never
// calls MPI, and is started only in programs that can make such a call.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <climits>
#include <thread>

#include "safety/layer/runtime/lock.hpp"

namespace mpisafe {

class StallWatchdog {
public:
    // Values of `awaited` other than a window's target rank.
    static constexpr int window_peers = INT_MIN;
    static constexpr int unknown_peers = INT_MIN + 1;

    // Call without the Lock.
    void start_thread();
    void stop_thread();
    pid_t thread_id() const { return thread_id_; }

    // Calls `Function` under the watchdog. Only one thread's call is watched at a time.
    template <auto Function, class... Arguments>
    int watch(const CallSite& site, int awaited, Arguments... arguments) {
        if (!active || !enter()) return Function(arguments...);
        function_.store(site.function, std::memory_order_relaxed);
        return_address_.store(site.return_address, std::memory_order_relaxed);
        awaited_.store(awaited, std::memory_order_relaxed);
        const ExitGuard exit_guard{sequence_};  // an error handler may throw
        return Function(arguments...);
    }

private:
    struct ExitGuard {
        std::atomic<std::uint64_t>& sequence;
        ~ExitGuard() { sequence.store(sequence.load(std::memory_order_relaxed) + 1, std::memory_order_release); }
    };

    bool enter() {
        std::uint64_t sequence = sequence_.load(std::memory_order_relaxed);
        if (sequence % 2 != 0) return false;
        if (process->threaded) return sequence_.compare_exchange_strong(sequence, sequence + 1);
        sequence_.store(sequence + 1, std::memory_order_relaxed);
        return true;
    }
    void run_thread(const std::stop_token& stop);
    void warn(std::uint64_t sequence) const;

    std::atomic<std::uint64_t> sequence_ = 0;  // a sequence lock: odd during a call
    std::atomic<const char*> function_ = nullptr;
    std::atomic<const void*> return_address_ = nullptr;
    std::atomic<int> awaited_ = unknown_peers;
    std::atomic<pid_t> thread_id_ = 0;
    std::jthread* thread_ = nullptr;  // never destroyed at exit: a process may skip MPI_Finalize
};

inline constinit StallWatchdog stall_watchdog;

// Reports a `stall` warning, once for each `site`. `wait` completes the sentence "rank N ...".
void report_stall(const CallSite& site, const std::string& wait);

}  // namespace mpisafe
