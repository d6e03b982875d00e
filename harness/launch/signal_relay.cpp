#include "harness/launch/signal_relay.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "harness/launch/process.hpp"
#include "harness/launch/supervisor.hpp"

namespace mpisafe {
namespace {

std::array<std::atomic<unsigned>, NSIG> received_counts;
std::atomic<int> interrupt_signal;

std::mutex handlers_mutex;
int relay_count = 0;
std::array<struct sigaction, NSIG> previous_handlers;

void record_signal(int number, siginfo_t* info, void* /*context*/) {
    if (supervisor::is_terminating(number)) interrupt_signal = number;
    // The terminal signals the launcher too, and launchers take a second Ctrl-C as "skip the clean-up".
    ++received_counts[info->si_code == SI_KERNEL ? supervisor::terminate_without_relay : number];
}

}  // namespace

SignalRelay::SignalRelay() {
    if (const int number = get_interrupt_signal()) throw Interrupted{number};
    std::ranges::copy(received_counts, taken_counts_.begin());
    const std::lock_guard lock(handlers_mutex);
    if (relay_count++ > 0) return;
    std::signal(SIGCHLD, SIG_DFL);  // if it were ignored, exit statuses would be lost
    struct sigaction action {};
    action.sa_sigaction = record_signal;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    for (const int number : supervisor::relayed_signals) {
        sigaction(number, nullptr, &previous_handlers[number]);
        if (previous_handlers[number].sa_handler != SIG_IGN) sigaction(number, &action, nullptr);  // keep nohup working
    }
}

SignalRelay::~SignalRelay() {
    const std::lock_guard lock(handlers_mutex);
    if (--relay_count > 0) return;
    for (const int number : supervisor::relayed_signals) sigaction(number, &previous_handlers[number], nullptr);
}

std::vector<int> SignalRelay::take_pending() {
    std::vector<int> numbers;
    for (int number = 1; number < NSIG; ++number) {
        const unsigned count = received_counts[number];
        if (count != taken_counts_[number]) numbers.push_back(number);
        taken_counts_[number] = count;
    }
    return numbers;
}

int SignalRelay::get_interrupt_signal() { return interrupt_signal; }

}  // namespace mpisafe
