#include "safety/layer/completion/freed_requests.hpp"

#include <algorithm>

#include "safety/layer/completion/completion.hpp"
#include "safety/layer/progress/blocking_wait.hpp"
#include "safety/layer/receives/receive_fifo.hpp"

namespace mpisafe {

int FreedRequests::free_request(MPI_Request* handle) {
    bool is_kept = false;
    bool must_sweep = false;
    {
        const Lock lock;
        if (receive_fifo->holds(*handle)) receive_fifo->spill();
        Request* operation = request_table->find(*handle);
        is_kept = operation != nullptr && operation->running && operation->receives_on() != nullptr;
        if (is_kept) {
            operation->release_buffer();  // only the program can know when it has finished
            kept_.push_back(std::exchange(*handle, MPI_REQUEST_NULL));
            update_polling();
            // Doubling keeps the amortized cost of the sweeps constant for each request.
            must_sweep = kept_.size() > sweep_threshold_;
            if (must_sweep) sweep_threshold_ = SIZE_MAX;
        } else if (operation != nullptr) {
            request_table->destroy(*operation);
        } else {
            eager_send_counter.ended(1);
        }
    }
    if (!is_kept) return PMPI_Request_free(handle);
    if (!must_sweep) {
        poll();
        return MPI_SUCCESS;
    }
    test_oldest(SIZE_MAX);
    const Lock lock;
    sweep_threshold_ = 2 * kept_.size();
    return MPI_SUCCESS;
}

[[gnu::noinline]] void FreedRequests::test_oldest(std::size_t max_count) {
    static thread_local bool is_testing = false;  // the test calls below end with poll() too
    if (std::exchange(is_testing, true)) return;
    std::vector<MPI_Request> requests;
    {
        const Lock lock;
        const auto end = kept_.begin() + static_cast<std::ptrdiff_t>(std::min(max_count, kept_.size()));
        requests.assign(kept_.begin(), end);
        kept_.erase(kept_.begin(), end);
    }
    const CallSite site{"MPI_Request_free"};
    for (MPI_Request& request : requests) {
        int is_complete = 0;
        eager_send_counter.count_ended_by({&request, 1}, {&request, 1}, [&] {
            return completion::test(site, &request, &is_complete, MPI_STATUS_IGNORE);
        });
        if (is_complete != 0 && request != MPI_REQUEST_NULL) free_request(&request);  // a persistent one
    }
    is_testing = false;
    const Lock lock;
    std::ranges::remove_copy(requests, std::back_inserter(kept_), MPI_REQUEST_NULL);
    update_polling();
}

void FreedRequests::wait_for(const Communicator& communicator) {
    const auto is_on_communicator = [&](MPI_Request request) {
        return request_table->find(request)->receives_on() == &communicator;
    };
    for (BlockingWait waiting;; waiting.pause()) {
        test_oldest(SIZE_MAX);
        const Lock lock;
        if (std::ranges::none_of(kept_, is_on_communicator)) return;
    }
}

std::vector<MPI_Request> FreedRequests::get_sorted_requests() const {
    std::vector<MPI_Request> requests(kept_.begin(), kept_.end());
    std::ranges::sort(requests);
    return requests;
}

void FreedRequests::finish() {
    test_oldest(SIZE_MAX);
    for (MPI_Request& request : kept_) PMPI_Request_free(&request);
    kept_.clear();
    update_polling();
}

void expect_callbacks() {
    receive_fifo->spill();
    process->may_run_callbacks = true;
    freed_requests->update_polling();
}

void track_generalized_request(MPI_Request request) {
    if (!active) return;
    const Lock lock;
    expect_callbacks();
    if (request_table->find(request) != nullptr) return;  // a Fortran binding may have called the C function
    auto* operation = new Request;
    operation->is_generalized = true;
    request_table->add_request(*operation, request);
}

}  // namespace mpisafe
