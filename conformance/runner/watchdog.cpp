#include "conformance/runner/watchdog.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <thread>

#include "conformance/runner/event_log.hpp"

namespace mpisafe::conformance {
namespace {

using namespace std::chrono_literals;

constexpr auto tick = 10ms;
constexpr int ticks_per_interval = 4;
// An interval counts as waiting if the rank used this much CPU time, or yielded the CPU this often, or is sleeping.
constexpr auto min_cpu_time = 35ms;
constexpr long min_context_switches = 20;

struct ResourceUsage {
    std::chrono::microseconds cpu_time;
    long context_switches;
};

ResourceUsage get_resource_usage() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return {std::chrono::seconds(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                std::chrono::microseconds(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec),
            usage.ru_nivcsw};
}

bool is_main_thread_sleeping() {
    std::string status;
    std::getline(std::ifstream("/proc/self/stat"), status);
    return status.find(") S ") != std::string::npos;
}

void run_watchdog(const std::string& lease_path) {
    ResourceUsage before = get_resource_usage();
    for (int ticks = 1; access(lease_path.c_str(), F_OK) == 0; ++ticks) {
        std::this_thread::sleep_for(tick);
        if (ticks < ticks_per_interval) continue;
        const ResourceUsage now = get_resource_usage();
        if (now.cpu_time - before.cpu_time >= min_cpu_time ||
            now.context_switches - before.context_switches >= min_context_switches || is_main_thread_sleeping()) {
            event_log::record("waiting", event_log::get_current_call());
            before = now;
            ticks = 0;
        }
    }
    _exit(EXIT_FAILURE);
}

}  // namespace

void start_watchdog(const std::string& lease_path) { std::thread(run_watchdog, lease_path).detach(); }

}  // namespace mpisafe::conformance
