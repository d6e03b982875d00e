#include "safety/typed/engine/operation_handle.hpp"

#include "safety/typed/base/error.hpp"
#include "safety/typed/engine/engine.hpp"

namespace mpisafe::typed::detail {

Operation& OperationHandle::get_operation() const {
    if (operation_ == nullptr)
        throw Error(Fault::invalid_argument, "the request was already waited for, or moved from");
    return *operation_;
}

bool OperationHandle::test() {
    Operation& operation = get_operation();
    if (operation.progress->advance(operation)) return true;
    operation.progress->step(&operation);
    return false;
}

Status OperationHandle::wait() {
    Operation& operation = get_operation();
    if (operation.stage != Stage::done) operation.progress->wait(operation);
    if (operation.error) [[unlikely]] {
        const std::exception_ptr error = operation.error;
        cancel_and_wait();
        std::rethrow_exception(error);
    }
    const Status status = operation.status;
    operation_ = nullptr;
    operation.progress->release(operation);
    return status;
}

void OperationHandle::detach(BufferOwner owner) {
    if (Operation* operation = std::exchange(operation_, nullptr))
        operation->progress->detach_operation(*operation, std::move(owner));
}

void OperationHandle::cancel_and_wait() {
    Operation& operation = *std::exchange(operation_, nullptr);
    if (operation.stage != Stage::done) operation.engine->cancel(operation);
    operation.progress->wait(operation);
    operation.progress->release(operation);
}

}  // namespace mpisafe::typed::detail
