#include "safety/layer/completion/test_fast_path.hpp"

#include "safety/layer/completion/freed_requests.hpp"
#include "safety/layer/receives/receive_verifier.hpp"

namespace mpisafe::test_fast_path {

[[gnu::noinline]] int complete(CallContext& call, std::span<const MPI_Request> before, MPI_Request* requests, int index,
                               MPI_Status& status, int code) {
    if (index != MPI_UNDEFINED) {
        code = eager_send_counter.count_ended_by(before, {requests, before.size()}, [&] {
            RequestArray request_array(call, static_cast<int>(before.size()), requests, &status);
            return request_array.complete_tested(before, index, code);
        });
    }
    peers->read_arrived_packets();
    receive_verifier->resolve_all();
    freed_requests->poll();
    return call.finish(code);
}

}  // namespace mpisafe::test_fast_path
