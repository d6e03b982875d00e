// An owning handle to a started send or receive. The engine may access the buffer until the operation completes.
#pragma once

#include <memory>
#include <utility>

#include "safety/typed/base/types.hpp"

namespace mpisafe::typed::detail {

struct Operation;
using BufferOwner = std::unique_ptr<void, void (*)(void*)>;

class OperationHandle {
public:
    explicit OperationHandle(Operation& operation) : operation_(&operation) {}
    OperationHandle(OperationHandle&& other) noexcept : operation_(std::exchange(other.operation_, nullptr)) {}
    OperationHandle& operator=(OperationHandle&& other) noexcept {
        std::swap(operation_, other.operation_);
        return *this;
    }
    ~OperationHandle() {
        if (operation_ != nullptr) cancel_and_wait();
    }

    // Whether wait() would return without blocking.
    bool test();
    // Invalidates the handle, also if it throws the operation's error.
    Status wait();
    // Cancels an unmatched receive. Any other operation continues in the background, and destroys `owner` on
    // completion.
    void detach(BufferOwner owner);

private:
    // The buffer is borrowed, so an operation that cannot be cancelled must complete before this returns.
    void cancel_and_wait();
    [[nodiscard]] Operation& get_operation() const;

    Operation* operation_;
};

}  // namespace mpisafe::typed::detail
