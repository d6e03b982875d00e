#include "conformance/runner/idle_yield.hpp"

#include <dlfcn.h>
#include <sched.h>

#include <atomic>

namespace mpisafe::conformance {
namespace {

std::atomic<bool> is_oversubscribed = false;

}  // namespace

void enable_yield_if_oversubscribed(int rank_count) {
    cpu_set_t allowed;
    is_oversubscribed = sched_getaffinity(0, sizeof allowed, &allowed) == 0 && rank_count > CPU_COUNT(&allowed);
}

}  // namespace mpisafe::conformance

// The linker exports this only if the MPI library links UCX. It is weak, so that a static UCX overrides it.
extern "C" [[gnu::weak]] unsigned ucp_worker_progress(void* worker) {
    static const auto next = reinterpret_cast<unsigned (*)(void*)>(dlsym(RTLD_NEXT, "ucp_worker_progress"));
    const unsigned events = next(worker);
    if (events == 0 && mpisafe::conformance::is_oversubscribed) sched_yield();
    return events;
}
