#include "bench/groups/idle_yield.hpp"

#include <dlfcn.h>
#include <sched.h>
#include <sys/prctl.h>

#include <atomic>

namespace mpisafe::bench {
namespace {

std::atomic<bool> yields_when_idle = true;

}  // namespace

void set_coarse_timer_slack(bool coarse) {
    constexpr unsigned long slack_ns = 50'000'000;
    prctl(PR_SET_TIMERSLACK, coarse ? slack_ns : 0UL);
}

void set_yield_when_idle(bool yield) { yields_when_idle = yield; }

}  // namespace mpisafe::bench

// Interposes UCX's function. RTLD_NEXT cannot find the original if a plug-in loaded UCX with RTLD_LOCAL.
extern "C" unsigned ucp_worker_progress(void* worker) {
    static const auto progress =
        reinterpret_cast<unsigned (*)(void*)>(dlsym(dlopen("libucp.so.0", RTLD_LAZY), "ucp_worker_progress"));
    const unsigned events = progress(worker);
    if (events == 0 && mpisafe::bench::yields_when_idle) sched_yield();
    return events;
}
