#pragma once

#include <mpi.h>

#include <span>
#include <vector>

#include "safety/layer/receives/receive_fifo.hpp"
#include "safety/layer/requests/request_table.hpp"

namespace mpisafe {

// The requests of one wait, test or status call. Each test_ member makes one attempt, under the Lock: it lets the
// library complete what it can, checks those requests, and returns true if the call has a result.
class RequestArray {
public:
    using TestOne = int (*)(MPI_Request*, int*, MPI_Status*);
    using TestAny = int (*)(int, MPI_Request*, int*, int*, MPI_Status*);
    using TestSome = int (*)(int, MPI_Request*, int*, int*, MPI_Status*);
    using TestAll = int (*)(int, MPI_Request*, int*, MPI_Status*);

    // If the program ignores `statuses`, an internal array is used.
    RequestArray(CallContext& call, int count, MPI_Request* requests, MPI_Status* statuses);
    ~RequestArray();
    RequestArray(const RequestArray&) = delete;
    RequestArray& operator=(const RequestArray&) = delete;

    // For the MPI_Request_get_status calls, which leave the requests to a later wait or test.
    void keep_requests() { keeps_requests_ = true; }

    bool test_one(int* flag, TestOne test = PMPI_Test);
    bool test_any(int* index, int* flag, TestAny test = PMPI_Testany);
    bool test_some(int* done, int* indices, TestSome test = PMPI_Testsome);
    bool test_all(int* flag, TestAll test = PMPI_Testall);
    // Pass `may_block` unless every request is known to be complete.
    void wait_all(bool may_block);

    // For the test fast path: the library's own test has returned `code` for the request at `index`. `before` holds the
    // handles from before that test.
    int complete_tested(std::span<const MPI_Request> before, int index, int code);

    // Call before an attempt that completes all requests or none. Before any other, spill the FIFO.
    std::span<const MPI_Request> claim_fifo_requests() {
        const Lock lock;
        return receive_fifo->empty() ? std::span<const MPI_Request>{} : receive_fifo->claim(requests_);
    }

    // Returns false for a request that is untracked or generalized.
    bool is_pending(int index);

    // Lists the events that would complete any of `requests`, or none if they are unknown for some request.
    static void describe_wait(std::span<const MPI_Request> requests, std::vector<WaitCondition>& conditions);

    int code() const { return code_; }

private:
    struct Scratch {
        std::vector<MPI_Request> handles;
        std::vector<MPI_Status> statuses;
        std::vector<Request*> operations;
        Scratch* next_spare = nullptr;
    };

    enum class Completes : std::uint8_t { one, several, after_blocking };

    template <class Test>
    void attempt(Completes completes, Test test);
    bool needs_isolation(Completes completes) const;
    void prepare_library_call();
    void finish_library_call();
    Request* find_running_at(int index);
    int complete(Request& operation, int index, MPI_Status& status, int error);
    void complete_implicitly_freed(int reported);
    void complete_one(int index);
    int complete_fifo_requests(int count);
    void complete_several(int count, const int* indices);

    CallContext& call_;
    std::span<MPI_Request> requests_;
    MPI_Status* statuses_;
    Scratch* scratch_;
    int code_ = MPI_SUCCESS;
    bool keeps_requests_ = false;
    // The last attempt ran concurrently with callbacks or other threads, which may have reused the handles that it
    // freed. So its requests were looked up before the library's call.
    bool is_isolated_ = false;
    static inline Scratch* spare_ = nullptr;
};

}  // namespace mpisafe
