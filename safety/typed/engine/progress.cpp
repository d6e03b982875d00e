#include "safety/typed/engine/progress.hpp"

#include <algorithm>

#include "safety/typed/engine/engine.hpp"

namespace mpisafe::typed::detail {
namespace {

// Operations and scratch buffers are pooled, since faulting in new pages costs more than the copy into them.
constexpr std::size_t max_pooled_bytes = std::size_t{128} << 20;

thread_local Progress* thread_progress = nullptr;

}  // namespace

boost::intrusive_ptr<Progress> Progress::get_for_this_thread() {
    if (thread_progress == nullptr) thread_progress = new Progress;
    return thread_progress;
}

Progress::~Progress() {
    free_operations_.clear_and_dispose(std::default_delete<Operation>());
    if (thread_progress == this) thread_progress = nullptr;
}

void Progress::add_transport(Transport& transport) {
    if (!transport.needs_polling()) return;
    polled_transports_.push_back(&transport);
    ++pending_work_count_;
}

void Progress::remove_transport(Transport& transport) {
    pending_work_count_ -= std::erase(polled_transports_, &transport);
}

Operation& Progress::acquire(Engine& engine, Stage stage) {
    Operation* operation = nullptr;
    if (free_operations_.empty()) {
        operation = new Operation;
        operation->progress = this;
    } else {
        operation = &free_operations_.front();
        free_operations_.pop_front();
        pooled_bytes_ -= sizeof(Operation);
    }
    intrusive_ptr_add_ref(this);
    operation->engine = &engine;
    operation->stage = stage;
    operation->is_blocking = operation->is_detached = false;
    operation->status = {};
    pending_.push_back(*operation);
    ++pending_work_count_;
    return *operation;
}

void Progress::complete(Operation& operation) {
    if (std::exchange(operation.stage, Stage::done) == Stage::done) return;
    operation.progress_hook.unlink();
    operation.payload_queue_hook.unlink();
    --pending_work_count_;
    release_scratch(operation);
}

void Progress::fail(Operation& operation, const std::exception_ptr& error) {
    if (!operation.error) operation.error = error;
    complete(operation);
}

void Progress::release(Operation& operation) {
    operation.owner.reset();
    if (operation.error) operation.error = nullptr;
    operation.transfers.clear();
    operation.transfers_done = 0;
    if (pooled_bytes_ + sizeof operation <= max_pooled_bytes) {
        pooled_bytes_ += sizeof operation;
        free_operations_.push_front(operation);
    } else {
        delete &operation;
    }
    intrusive_ptr_release(this);
}

ScratchBuffer& Progress::acquire_scratch(Operation& operation) {
    if (operation.scratch.capacity() == 0 && !free_scratch_.empty()) {
        operation.scratch = std::move(free_scratch_.back());
        free_scratch_.pop_back();
        pooled_bytes_ -= operation.scratch.capacity();
    }
    return operation.scratch;
}

void Progress::release_scratch(Operation& operation) {
    if (operation.scratch.capacity() == 0) return;
    ScratchBuffer scratch = std::move(operation.scratch);
    if (pooled_bytes_ + scratch.capacity() > max_pooled_bytes) return;
    pooled_bytes_ += scratch.capacity();
    free_scratch_.push_back(std::move(scratch));
}

void Progress::detach_operation(Operation& operation, BufferOwner owner) {
    if (operation.stage == Stage::done) return release(operation);
    operation.engine->cancel(operation);
    operation.owner = std::move(owner);
    operation.is_detached = true;
    advance(operation);
    // Two steps for each detached operation, so that completed sends are freed even if the program never waits.
    step();
    step();
}

std::size_t Progress::count_pending(const Engine& engine) const {
    return std::count_if(pending_.begin(), pending_.end(),
                         [&](const Operation& operation) { return operation.engine == &engine; });
}

bool Progress::advance(Operation& operation) {
    if (operation.stage != Stage::done) operation.engine->advance(operation);
    if (operation.stage != Stage::done) return false;
    if (operation.is_detached) release(operation);
    return true;
}

void Progress::step(const Operation* excluded) {
    for (Transport* transport : polled_transports_) {
        if (excluded == nullptr || transport != excluded->engine->context().transport.get()) transport->poll();
    }
    if (pending_.empty()) return;
    Operation& next = pending_.front();
    pending_.pop_front();
    pending_.push_back(next);
    if (&next != excluded) advance(next);
}

}  // namespace mpisafe::typed::detail
