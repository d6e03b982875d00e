// MPI_Waitall first waits for the requests that the layer tracks. Meanwhile this does for the others what the
// library's own wait would: it advances them, and notices an invalid handle. Call without the Lock.
#pragma once

#include <mpi.h>

#include <span>
#include <vector>

namespace mpisafe {

class UntrackedRequests {
public:
    explicit UntrackedRequests(std::span<MPI_Request> requests) : requests_(requests) {}

    // Call between two polls. Its cost is amortized over them.
    void advance() {
        if (++poll_count_ > min_poll_interval + requests_.size()) [[unlikely]]
            test();
    }

    // If true, the wait must end and leave the error to the library's call.
    bool has_invalid_request() const { return has_invalid_request_; }

    // After the library's wait, which gave `code`: restores the statuses of the requests that completed here, and
    // returns the code of the whole call.
    int restore_statuses(int code, MPI_Status* statuses) const {
        return completed_.empty() ? code : merge_results(code, statuses);
    }

private:
    static constexpr std::size_t min_poll_interval = 128;

    struct Result {
        int index;
        MPI_Status status;
    };

    void test();
    int merge_results(int code, MPI_Status* statuses) const;

    std::span<MPI_Request> requests_;
    std::size_t poll_count_ = 0;
    bool has_listed_ = false;
    bool has_invalid_request_ = false;
    std::vector<int> indices_;  // of the untracked requests that may be pending
    std::vector<Result> completed_;
};

}  // namespace mpisafe
