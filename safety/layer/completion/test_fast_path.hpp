// The fast path of MPI_Test and MPI_Testany. Programs poll a few requests in their innermost loops, and most polls find
// nothing. So this calls the library first, and does the layer's work only if a request has completed.
#pragma once

#include "safety/layer/completion/request_array.hpp"
#include "safety/layer/transport/peers.hpp"
#include "safety/layer/validation/thread_level.hpp"

namespace mpisafe::test_fast_path {

inline constexpr int max_request_count = 8;

inline bool can_use_fast_path(int count, const MPI_Request* requests, const int* index, const int* flag,
                              const MPI_Status* status) {
    return is_last_caller_thread() && !process->threaded && !Request::any_uses_proxy_request() && count > 0 &&
           count <= max_request_count && requests != nullptr && index != nullptr && flag != nullptr &&
           (status != nullptr || status == MPI_STATUS_IGNORE);
}

// `before` holds the handles from before the test. `index` is that of the completed request, or MPI_UNDEFINED.
int complete(CallContext& call, std::span<const MPI_Request> before, MPI_Request* requests, int index,
             MPI_Status& status, int code);

// `test` takes a status, and sets `index` and `flag`.
template <class Test>
[[gnu::always_inline]] inline int poll(const CallSite& site, int count, MPI_Request* requests, const int* index,
                                       int* flag, MPI_Status* status, Test test) {
    std::array<MPI_Request, max_request_count> before;
#pragma GCC unroll 8
    for (int i = 0; i < max_request_count; ++i) {
        if (i == count) break;
        before[i] = requests[i];
    }
    MPI_Status own;
    if (status == MPI_STATUS_IGNORE) status = &own;
    CallContext call(site);
    *flag = 0;
    const int code = CallContext::take_deferred_error(test(status));
    if (code == MPI_SUCCESS && *flag == 0 && !peers->has_unread_packets()) [[likely]]
        return code;
    return complete(call, std::span(before).first(count), requests, *flag != 0 ? *index : MPI_UNDEFINED, *status, code);
}

}  // namespace mpisafe::test_fast_path
