// Implements the periodic work of a long wait: control messages and the wait monitor.
#include "safety/layer/progress/blocking_wait.hpp"

#include <thread>

#include "safety/layer/transport/peers.hpp"

namespace mpisafe {

[[gnu::noinline]] bool BlockingWait::run_periodic_progress() {
    peers->progress_control_messages();
    if (monitor_ != nullptr) {
        monitor_->run_step();
        // A rank in MPI_Finalize yields its core to ranks that are still working.
        if (process->finalizing) std::this_thread::sleep_for(std::chrono::milliseconds(2));
        return false;
    }
    if (start_time_ == Clock::time_point{}) start_time_ = Clock::now();
    return Clock::now() - start_time_ > WaitMonitor::start_delay;
}

[[gnu::noinline]] void BlockingWait::create_monitor(std::vector<WaitCondition>& conditions) {
    monitor_ = WaitMonitor::create(std::move(conditions), start_time_);
}

[[gnu::noinline]] void BlockingWait::delete_monitor() { delete monitor_; }

}  // namespace mpisafe
