#pragma once

#include <array>
#include <csignal>
#include <vector>

namespace mpisafe {

// While an instance exists, supervisor::relayed_signals are recorded instead of terminating this process.
class SignalRelay {
public:
    SignalRelay();  // throws Interrupted if a previous job was interrupted
    ~SignalRelay();
    SignalRelay(const SignalRelay&) = delete;
    SignalRelay& operator=(const SignalRelay&) = delete;

    // The signals to send to the supervisor, for those received since the last call.
    std::vector<int> take_pending();

    // The terminating signal that this process received, or 0.
    static int get_interrupt_signal();

private:
    std::array<unsigned, NSIG> taken_counts_{};
};

}  // namespace mpisafe
