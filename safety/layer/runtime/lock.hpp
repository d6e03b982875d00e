// Defines the global lock that guards all of the layer's state.
#pragma once

#include "safety/layer/runtime/process.hpp"

namespace mpisafe {

// Hold it while the layer's state changes together with the library's, and never across a call that can block. It is
// recursive, and a no-op below MPI_THREAD_MULTIPLE.
class Lock {
public:
    Lock() : locked_(process->threaded) {
        if (locked_) [[unlikely]]
            acquire();
    }
    ~Lock() {
        if (locked_) [[unlikely]]
            release();
    }
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;

private:
    friend class Unlock;

    static void acquire();
    static void release();

    [[gnu::tls_model("initial-exec")]] static inline constinit thread_local int depth_ = 0;
    bool locked_;
};

// Releases the Lock around a library call that may run the program's callbacks, which may wait for other threads.
// It does nothing under a nested Lock, whose outer holder may be in the middle of a change.
class Unlock {
public:
    explicit Unlock(bool enabled = true) : released_(enabled && Lock::depth_ == 1) {
        if (released_) [[unlikely]]
            Lock::release();
    }
    ~Unlock() {
        if (released_) [[unlikely]]
            Lock::acquire();
    }
    Unlock(const Unlock&) = delete;
    Unlock& operator=(const Unlock&) = delete;

private:
    bool released_;
};

// Runs a test or probe, in which the library makes progress and may call a reduction function. MPICH 4 grants a
// session MPI_THREAD_MULTIPLE without being thread-safe, so the Lock is kept unless the world has that level too.
template <class Poll>
auto poll_unlocked(Poll poll) {
    const Unlock unlock(process->thread_level == MPI_THREAD_MULTIPLE);
    return poll();
}

}  // namespace mpisafe
