#include "safety/layer/completion/untracked_requests.hpp"

#include <algorithm>

#include "safety/layer/receives/receive_fifo.hpp"
#include "safety/layer/requests/request_table.hpp"

namespace mpisafe {

[[gnu::noinline]] void UntrackedRequests::test() {
    poll_count_ = 0;
    if (!std::exchange(has_listed_, true)) {
        has_invalid_request_ = std::ranges::count(requests_, MPI_Request{}) != 0;
        // Open MPI advances all requests in any call. MPICH advances a file request only in a call that names it.
        const Lock lock;
        for (int index = 0; !is_open_mpi && index < std::ssize(requests_); ++index) {
            MPI_Request request = requests_[index];
            if (request != MPI_REQUEST_NULL && request_table->find(request) == nullptr && !receive_fifo->holds(request))
                indices_.push_back(index);
        }
    }
    if (indices_.empty() || has_invalid_request_) return;

    std::vector<MPI_Request> requests;
    for (const int index : indices_) requests.push_back(requests_[index]);
    std::vector<int> positions(indices_.size());
    std::vector<MPI_Status> statuses(indices_.size());
    int count = 0;
    const int code = CallContext::take_deferred_error(
        PMPI_Testsome(static_cast<int>(requests.size()), requests.data(), &count, positions.data(), statuses.data()));
    has_invalid_request_ = code != MPI_SUCCESS && get_error_class(code) != MPI_ERR_IN_STATUS;
    if (has_invalid_request_ || count == MPI_UNDEFINED) return indices_.clear();
    for (int i = 0; i < count; ++i) {
        const int index = std::exchange(indices_[positions[i]], MPI_UNDEFINED);
        requests_[index] = requests[positions[i]];
        if (code == MPI_SUCCESS) statuses[i].MPI_ERROR = MPI_SUCCESS;
        completed_.push_back({index, statuses[i]});
    }
    std::erase(indices_, MPI_UNDEFINED);
}

[[gnu::noinline]] int UntrackedRequests::merge_results(int code, MPI_Status* statuses) const {
    const bool has_error =
        std::ranges::any_of(completed_, [](const Result& result) { return result.status.MPI_ERROR != MPI_SUCCESS; });
    if (statuses != MPI_STATUSES_IGNORE) {
        for (std::size_t i = 0; has_error && code == MPI_SUCCESS && i < requests_.size(); ++i)
            statuses[i].MPI_ERROR = MPI_SUCCESS;
        for (const Result& result : completed_) statuses[result.index] = result.status;
    }
    return has_error && code == MPI_SUCCESS ? MPI_ERR_IN_STATUS : code;
}

}  // namespace mpisafe
