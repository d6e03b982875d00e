// Implements blocking waits by polling, so that a waiting rank can answer its peers' control messages.
#pragma once

#include <chrono>
#include <memory>

#include "safety/layer/progress/wait_condition.hpp"
#include "safety/layer/runtime/backoff.hpp"

namespace mpisafe {

using Clock = std::chrono::steady_clock;

// The maximum time for which a call waits for a peer that may be busy outside MPI. No finding may depend on it.
inline constexpr std::chrono::seconds peer_timeout{1};

// Observes a long wait. The deadlock detector implements it, and MPI_Init installs the factory.
class WaitMonitor {
public:
    // How long a wait lasts before it gets a monitor.
    static constexpr std::chrono::milliseconds start_delay{250};
    static inline WaitMonitor* (*create)(std::vector<WaitCondition> conditions, Clock::time_point start_time) = nullptr;

    virtual ~WaitMonitor() = default;
    // Called periodically under the Lock, after the control messages have been read.
    virtual void run_step() = 0;
};

class BlockingWait {
public:
    BlockingWait() = default;
    BlockingWait(const BlockingWait&) = delete;
    BlockingWait& operator=(const BlockingWait&) = delete;
    ~BlockingWait() {
        if (monitor_ != nullptr) [[unlikely]]
            delete_monitor();
    }

    // Call between two polls, without the Lock. After start_delay, `describe` lists the conditions that end the wait.
    template <class Describe>
    void pause(Describe describe) {
        if (!backoff_.pause()) [[likely]]
            return;
        const Lock lock;
        if (!run_periodic_progress()) return;
        std::vector<WaitCondition> conditions;
        describe(conditions);
        create_monitor(conditions);
    }

    // For an internal wait that always terminates, and so needs no monitor.
    void pause() { backoff_.pause(); }

private:
    // Returns true if start_delay has elapsed and the wait has no monitor yet.
    bool run_periodic_progress();
    void create_monitor(std::vector<WaitCondition>& conditions);
    void delete_monitor();

    Backoff backoff_;
    Clock::time_point start_time_;
    WaitMonitor* monitor_ = nullptr;
};

// Polls `done` under the Lock until it returns true.
template <class Done, class... Describe>
void wait_until(Done done, Describe... describe) {
    for (BlockingWait wait;; wait.pause(describe...)) {
        const Lock lock;
        if (done()) return;
    }
}

// Like wait_until(), but returns false once `timeout` has elapsed.
template <class Done>
bool wait_with_timeout(Clock::duration timeout, Done done) {
    const auto deadline = Clock::now() + timeout;
    bool result = false;
    wait_until([&] { return (result = done()) || Clock::now() > deadline; });
    return result;
}

}  // namespace mpisafe
