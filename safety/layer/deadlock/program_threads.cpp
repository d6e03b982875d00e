#include "safety/layer/deadlock/program_threads.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <string>

#include "safety/layer/progress/stall_watchdog.hpp"
#include "safety/layer/runtime/process.hpp"

namespace mpisafe::threads {
namespace {

using ThreadIds = std::set<std::string>;

constinit bool was_single_threaded_at_init = false;
Global<ThreadIds> library_threads;

std::optional<ThreadIds> list_other_threads() {
    std::error_code error;
    ThreadIds ids;
    for (std::filesystem::directory_iterator task("/proc/self/task", error), end; !error && task != end;
         task.increment(error)) {
        ids.insert(task->path().filename());
    }
    ids.erase(std::to_string(stall_watchdog.thread_id()));
    return !error && ids.erase(std::to_string(gettid())) == 1 ? std::optional(ids) : std::nullopt;
}

}  // namespace

void before_init() { was_single_threaded_at_init = list_other_threads() == ThreadIds{}; }

void after_init() {
    library_threads.start(was_single_threaded_at_init && process->threaded ? list_other_threads().value_or(ThreadIds{})
                                                                           : ThreadIds{});
}

bool others_may_call() {
    if (!process->threaded) return false;
    const std::optional<ThreadIds> others = list_other_threads();
    return !others || !std::ranges::includes(*library_threads, *others);
}

}  // namespace mpisafe::threads
