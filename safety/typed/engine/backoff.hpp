#pragma once

#include <sched.h>

namespace mpisafe::typed::detail {

// Yields the core in a polling loop, for oversubscribed hosts, once the wait is long enough to hide the system call.
class Backoff {
public:
    void pause() {
        if (++poll_count_ >= 4096 && poll_count_ % 64 == 0) sched_yield();
    }

private:
    unsigned poll_count_ = 0;
};

}  // namespace mpisafe::typed::detail
