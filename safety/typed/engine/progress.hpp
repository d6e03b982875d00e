// The progress engine: a thread's pending operations on all its communicators. Waiting for one also advances the
// others, since a peer may depend on any of them.
#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>

#include "safety/typed/engine/backoff.hpp"
#include "safety/typed/engine/operation.hpp"

namespace mpisafe::typed::detail {

// Reference-counted by the thread's communicators and operations.
class Progress : public boost::intrusive_ref_counter<Progress, boost::thread_unsafe_counter> {
public:
    static boost::intrusive_ptr<Progress> get_for_this_thread();
    ~Progress();

    void add_transport(Transport& transport);
    void remove_transport(Transport& transport);

    // The number of pending operations plus the number of transports that need polling.
    [[nodiscard]] const std::size_t& pending_work_count() const { return pending_work_count_; }

    Operation& acquire(Engine& engine, Stage stage);
    void complete(Operation& operation);
    // Completes `operation` with `error`, unless it has an earlier error.
    void fail(Operation& operation, const std::exception_ptr& error);
    void release(Operation& operation);
    // Reuses scratch buffers in LIFO order, since the last one released is still in the cache.
    ScratchBuffer& acquire_scratch(Operation& operation);
    // Takes ownership of an operation that will not be waited for.
    void detach_operation(Operation& operation, BufferOwner owner);
    [[nodiscard]] std::size_t count_pending(const Engine& engine) const;

    // Advances `operation` without blocking, and returns whether it is complete. Releases it if it is complete and
    // detached.
    bool advance(Operation& operation);
    // Advances one pending operation in round-robin order, so that a step takes constant time.
    void step(const Operation* excluded = nullptr);

    void wait(Operation& operation) {
        for (Backoff backoff; !advance(operation); backoff.pause()) step(&operation);
    }

    template <class Condition>
    void wait_until(Condition is_satisfied) {
        for (Backoff backoff; !is_satisfied(); backoff.pause()) step();
    }

private:
    void release_scratch(Operation& operation);

    std::size_t pending_work_count_ = 0;
    Operation::List<&Operation::progress_hook> pending_;
    Operation::List<&Operation::progress_hook> free_operations_;
    std::vector<ScratchBuffer> free_scratch_;
    std::size_t pooled_bytes_ = 0;
    std::vector<Transport*> polled_transports_;
};

}  // namespace mpisafe::typed::detail
