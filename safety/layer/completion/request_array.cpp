#include "safety/layer/completion/request_array.hpp"

#include <algorithm>

#include "safety/layer/mpi/status.hpp"
#include "safety/layer/progress/stall_watchdog.hpp"

namespace mpisafe {

RequestArray::RequestArray(CallContext& call, int count, MPI_Request* requests, MPI_Status* statuses)
    : call_(call), requests_(requests, count), statuses_(statuses) {
    {
        const Lock lock;
        scratch_ = spare_ != nullptr ? std::exchange(spare_, spare_->next_spare) : new Scratch;
    }
    if (scratch_->handles.size() < requests_.size()) {
        scratch_->handles.resize(count);
        scratch_->statuses.resize(count);
        scratch_->operations.resize(count);
    }
    // NOLINTNEXTLINE(misc-redundant-expression): the two need not be equal
    if (statuses == MPI_STATUS_IGNORE || statuses == MPI_STATUSES_IGNORE) statuses_ = scratch_->statuses.data();
}

RequestArray::~RequestArray() {
    const Lock lock;
    scratch_->next_spare = std::exchange(spare_, scratch_);
}

Request* RequestArray::find_running_at(int index) {
    return is_isolated_ ? scratch_->operations[index] : request_table->find_running(scratch_->handles[index]);
}

bool RequestArray::is_pending(int index) {
    Request* operation = request_table->find_running(requests_[index]);
    return operation != nullptr && !operation->is_generalized && !operation->is_finished();
}

[[gnu::noinline]] void RequestArray::describe_wait(std::span<const MPI_Request> requests,
                                                   std::vector<WaitCondition>& conditions) {
    for (MPI_Request request : requests) {
        if (request == MPI_REQUEST_NULL || receive_fifo->describe_wait(request, conditions)) continue;
        const Request* operation = request_table->find(request);
        if (operation == nullptr || (operation->running && !operation->describe_wait(conditions)))
            return conditions.clear();
    }
}

bool RequestArray::needs_isolation(Completes completes) const {
    if (process->threaded) return completes == Completes::after_blocking || receive_fifo->empty();
    return process->may_run_callbacks && completes != Completes::one && !request_table->empty() &&
           std::ranges::any_of(requests_, [](MPI_Request request) { return request_table->find(request) != nullptr; });
}

// Marks the requests as is_in_library, and substitutes any proxy requests in the array.
[[gnu::noinline]] void RequestArray::prepare_library_call() {
    if (is_isolated_) receive_fifo->spill();
    for (std::size_t i = 0; i < requests_.size(); ++i) {
        Request* operation = scratch_->operations[i] = request_table->find_running(requests_[i]);
        if (operation != nullptr) operation->is_in_library = true;
    }
    for (std::size_t i = 0; i < requests_.size(); ++i) {
        Request* operation = scratch_->operations[i];
        if (operation != nullptr && operation->uses_proxy_request()) requests_[i] = operation->get_proxy_request();
    }
}

[[gnu::noinline]] void RequestArray::finish_library_call() {
    for (std::size_t i = 0; i < requests_.size(); ++i) {
        Request* operation = scratch_->operations[i];
        if (operation == nullptr) continue;
        operation->is_in_library = false;
        if (requests_[i] != MPI_REQUEST_NULL || (operation->uses_proxy_request() && operation->persistent))
            requests_[i] = scratch_->handles[i];
    }
}

template <class Test>
void RequestArray::attempt(Completes completes, Test test) {
    const int count = static_cast<int>(requests_.size());
    // The library sets a completed request to null, and the layer needs the old handle.
    if (count == 1) {
        scratch_->handles[0] = requests_[0];
    } else {
        std::ranges::copy(requests_, scratch_->handles.begin());
    }
    is_isolated_ = needs_isolation(completes);
    if (!is_isolated_ && !Request::any_uses_proxy_request()) [[likely]] {
        code_ = CallContext::take_deferred_error(test(count));
        return;
    }
    prepare_library_call();
    {
        const Unlock unlock(is_isolated_ && (process->thread_level == MPI_THREAD_MULTIPLE ||
                                             process->may_run_callbacks || completes == Completes::after_blocking));
        code_ = CallContext::take_deferred_error(test(count));
    }
    finish_library_call();
}

// The request stays marked as is_in_library meanwhile, since its checks may release the Lock.
[[gnu::noinline]] int RequestArray::complete(Request& operation, int index, MPI_Status& status, int error) {
    operation.is_in_library = true;
    error = operation.complete(call_, status, error);
    operation.is_in_library = false;
    operation.release_buffer();
    if (keeps_requests_) {
        // From MPICH 4.1 on, a status call makes a persistent request inactive.
        if (is_newer_mpich && operation.persistent && !operation.uses_proxy_request()) operation.running = false;
        return error;
    }
    operation.running = false;
    if (requests_[index] == MPI_REQUEST_NULL) eager_send_counter.count_tracked_completion();
    // Open MPI also frees a persistent request that failed.
    if (!operation.persistent || requests_[index] == MPI_REQUEST_NULL) request_table->destroy(operation);
    return error;
}

void RequestArray::complete_one(int index) {
    if (code_ != MPI_SUCCESS) receive_fifo->spill();
    if (!is_isolated_ && receive_fifo->complete(scratch_->handles[index], *statuses_)) return;
    Request* operation = find_running_at(index);
    if (operation == nullptr) return;
    operation->record_status(*statuses_, code_);
    code_ = complete(*operation, index, *statuses_, code_);
}

// When one request has failed, Open MPI frees every other failed request without returning its status.
[[gnu::noinline]] void RequestArray::complete_implicitly_freed(int reported) {
    std::vector<std::pair<Request*, int>> implicitly_freed;
    for (int index = 0; index < static_cast<int>(requests_.size()); ++index) {
        Request* operation =
            index != reported && requests_[index] == MPI_REQUEST_NULL ? find_running_at(index) : nullptr;
        if (operation == nullptr) continue;
        operation->record_lost_status();
        operation->is_in_library = true;
        implicitly_freed.emplace_back(operation, index);
    }
    complete_one(reported);
    MPI_Status unknown{};
    for (const auto& [operation, index] : implicitly_freed) complete(*operation, index, unknown, MPI_ERR_TRUNCATE);
}

[[gnu::flatten]] int RequestArray::complete_fifo_requests(int count) {
    int completed_count = 0;
    MPI_Request* handles = scratch_->handles.data();
    for (int i = 0; i < count && !receive_fifo->empty(); ++i) {
        if (!receive_fifo->complete(handles[i], statuses_[i])) continue;
        handles[i] = MPI_REQUEST_NULL;
        ++completed_count;
    }
    return completed_count;
}

void RequestArray::complete_several(int count, const int* indices) {
    const bool has_status_errors = code_ != MPI_SUCCESS;
    if (has_status_errors && get_error_class(code_) != MPI_ERR_IN_STATUS) return;
    if (has_status_errors) receive_fifo->spill();
    if ((!is_isolated_ && complete_fifo_requests(count) == count) || request_table->empty()) return;
    const auto get_index = [&](int i) { return indices == nullptr ? i : indices[i]; };
    const auto get_error = [&](int i) { return has_status_errors ? statuses_[i].MPI_ERROR : MPI_SUCCESS; };

    Request** finished = scratch_->operations.data();
    for (int i = 0; i < count; ++i) {
        const bool pending = has_status_errors && get_error_class(get_error(i)) == MPI_ERR_PENDING;
        Request* operation = finished[get_index(i)] = pending ? nullptr : find_running_at(get_index(i));
        if (operation == nullptr) continue;
        operation->record_status(statuses_[i], get_error(i));
        operation->is_in_library = true;
    }
    for (int i = 0; i < count; ++i) {
        if (finished[get_index(i)] == nullptr) continue;
        const int error = complete(*finished[get_index(i)], get_index(i), statuses_[i], get_error(i));
        if (error == MPI_SUCCESS) [[likely]]
            continue;
        if (code_ == MPI_SUCCESS) {
            for (int other = 0; other < count; ++other) statuses_[other].MPI_ERROR = MPI_SUCCESS;
        }
        code_ = MPI_ERR_IN_STATUS;
        statuses_[i].MPI_ERROR = error;
    }
}

bool RequestArray::test_one(int* flag, TestOne test) {
    *flag = 0;
    attempt(Completes::one, [&](int) { return test(requests_.data(), flag, statuses_); });
    if (*flag != 0) complete_one(0);
    return *flag != 0 || code_ != MPI_SUCCESS;
}

bool RequestArray::test_any(int* index, int* flag, TestAny test) {
    *flag = 0;
    *index = MPI_UNDEFINED;
    attempt(Completes::one, [&](int count) { return test(count, requests_.data(), index, flag, statuses_); });
    if (*flag != 0 && *index != MPI_UNDEFINED) {
        if (code_ == MPI_SUCCESS) {
            complete_one(*index);
        } else {
            complete_implicitly_freed(*index);
        }
    }
    return *flag != 0 || code_ != MPI_SUCCESS;
}

int RequestArray::complete_tested(std::span<const MPI_Request> before, int index, int code) {
    std::ranges::copy(before, scratch_->handles.begin());
    code_ = code;
    if (code != MPI_SUCCESS || (!receive_fifo->starts_with(before[index]) && receive_fifo->holds(before[index])))
        receive_fifo->spill();
    if (code == MPI_SUCCESS) {
        complete_one(index);
    } else {
        complete_implicitly_freed(index);
    }
    return code_;
}

bool RequestArray::test_some(int* done, int* indices, TestSome test) {
    *done = 0;
    attempt(Completes::several, [&](int count) { return test(count, requests_.data(), done, indices, statuses_); });
    if (*done > 0) complete_several(*done, indices);
    return *done != 0 || code_ != MPI_SUCCESS;
}

bool RequestArray::test_all(int* flag, TestAll test) {
    *flag = 0;
    attempt(Completes::several, [&](int count) { return test(count, requests_.data(), flag, statuses_); });
    if (*flag == 0 && code_ == MPI_SUCCESS) return false;
    complete_several(static_cast<int>(requests_.size()), nullptr);
    return true;
}

void RequestArray::wait_all(bool may_block) {
    attempt(may_block ? Completes::after_blocking : Completes::several, [&](int count) {
        return stall_watchdog.watch<PMPI_Waitall>(call_.site(), StallWatchdog::unknown_peers, count, requests_.data(),
                                                  statuses_);
    });
    complete_several(static_cast<int>(requests_.size()), nullptr);
}

}  // namespace mpisafe
