// Threads that call MPI concurrently.
#include <latch>
#include <thread>

#include "tests/differential/generator/scenarios.hpp"

namespace differential {
namespace {

// Runs `function(index)` on `thread_count` threads at once, then appends their traces in order.
void run_concurrently(int thread_count, const std::function<void(int)>& function) {
    std::vector<Trace> traces(thread_count);
    std::latch started(thread_count);
    std::vector<std::jthread> threads;
    threads.reserve(thread_count);
    for (int index = 0; index < thread_count; ++index) {
        threads.emplace_back([&, index] {
            started.arrive_and_wait();
            function(index);
            traces[index] = std::move(thread_trace);
        });
    }
    threads.clear();
    for (int index = 0; index < thread_count; ++index) {
        for (const std::string& line : traces[index]) record("thread", index, line);
    }
}

// All threads use `context.comm` and one pair of ranks, each with a tag of its own.
void exchange_on_shared_communicator(Context& context, int tag) {
    for (int round = 0; round < 5; ++round) {
        const Signature signature = draw_signature(context.shared_random);
        Buffer sent(context.local_random, signature);
        Buffer received(context.local_random, signature);
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Status status{};
        CALL(MPI_Isend, sent.data(), sent.count, sent.type, context.get_right_rank(), tag, context.comm, &request);
        CALL(MPI_Recv, received.data(), received.count, received.type, context.get_left_rank(), tag, context.comm,
             &status);
        CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
        record("MPI_Recv", format_status(status), received.format_checksum());
    }
}

}  // namespace

void run_threads(Context& context) {
    const int thread_count = context.shared_random.draw_between(2, 3);
    std::vector<Context> children;
    children.reserve(thread_count);
    for (int index = 0; index < thread_count; ++index) {
        children.push_back(context.create_child(context.duplicate_communicator()));
    }
    run_concurrently(thread_count, [&](int index) {
        Context& child = children[index];
        child.shared_random.choose({run_messages, run_blocking_messages, run_collectives, run_mixed_requests})(child);
        Context shared = child.create_child(context.comm);
        exchange_on_shared_communicator(shared, index);
        CALL(MPI_Comm_free, &child.comm);
    });
}

// Each rank's thread 1 frees the datatype and the communicator of a receive for which thread 0 waits.
void run_free_from_thread(Context& context) {
    MPI_Comm comm = context.duplicate_communicator();
    const MPI_Comm receive_comm = comm;
    const Signature signature = draw_signature(context.shared_random);
    Buffer sent(context.local_random, signature);
    const auto received = std::make_shared<Buffer>(context.local_random, signature);
    const int count = received->count;
    const MPI_Datatype type = received->type;
    const bool uses_sendrecv = context.shared_random.draw_one_in(2);
    const int left = context.get_left_rank();
    const int right = context.get_right_rank();
    RequestSet requests;
    if (!uses_sendrecv) {
        CALL(MPI_Irecv, received->data(), count, type, left, 0, comm,
             &requests.add("receive", received, StatusFields::all).handle);
    }
    run_concurrently(2, [&](int index) {
        if (index == 0 && !uses_sendrecv) return requests.complete(context);
        if (index == 0) {
            MPI_Status status{};
            CALL(MPI_Sendrecv, nullptr, 0, MPI_INT, left, 1, received->data(), count, type, left, 0, receive_comm,
                 &status);
            return record("MPI_Sendrecv", format_status(status), received->format_checksum());
        }
        // After the barrier, every rank's MPI_Sendrecv is known to have begun.
        if (uses_sendrecv) CALL(MPI_Recv, nullptr, 0, MPI_INT, right, 1, comm, MPI_STATUS_IGNORE);
        CALL(MPI_Barrier, context.comm);
        received->free_type();
        if (context.rank == 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));
        MPI_Request request = MPI_REQUEST_NULL;
        CALL(MPI_Isend, sent.data(), sent.count, sent.type, right, 0, comm, &request);
        CALL(MPI_Comm_free, &comm);
        CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
    });
}

}  // namespace differential
