// Implements the multithreaded path of the global Lock.
#include "safety/layer/runtime/lock.hpp"

namespace mpisafe {

[[gnu::noinline]] void Lock::acquire() {
    if (depth_++ != 0 || process->mutex.try_lock()) return;
    ++process->lock_waiter_count;
    process->mutex.lock();
    --process->lock_waiter_count;
}

[[gnu::noinline]] void Lock::release() {
    if (--depth_ == 0) process->mutex.unlock();
}

}  // namespace mpisafe
