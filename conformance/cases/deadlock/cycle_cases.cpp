// Deadlocks. In each control case the same wait is long, but a slow rank ends it.
#include <unistd.h>

#include <array>

#include "conformance/runner/error_case.hpp"

namespace mpisafe::conformance {
namespace {

// Above the eager limit of most libraries.
constexpr int large_count = 1 << 20;

// Stays outside MPI for 1.5 s, and logs `ready` repeatedly so that the harness does not report a hang.
void simulate_computation(const Run& run) {
    for (int step = 0; step < 30; ++step) {
        usleep(50000);
        run.mark_ready();
    }
}

void send_int(Run& run, int dest, int tag = 0) {
    CALL(MPI_Send, run.make_filled_buffer(int_type, 1, 1).data(), 1, MPI_INT, dest, tag, run.comm());
}

void receive_int(Run& run, int source) {
    const Buffer& into = run.make_buffer(int_type, 1);
    CALL(MPI_Recv, into.data(), 1, MPI_INT, source, 0, run.comm(), MPI_STATUS_IGNORE);
    into.expect(make_pattern(1));
}

using Step = std::function<void(Run&, int peer)>;

// Each rank waits for its predecessor, and only then releases its successor. In the control case, the last rank is slow
// and releases first.
std::function<void(Run&)> make_ring_body(
    const Step& wait, const Step& release = [](Run& run, int dest) { send_int(run, dest); }) {
    return [=](Run& run) {
        run.mark_ready();
        const bool breaks_cycle = !run.is_erroneous() && run.is_last_rank();
        const int next = (run.rank() + 1) % run.size();
        if (breaks_cycle) {
            simulate_computation(run);
            release(run, next);
        }
        wait(run, (run.rank() + run.size() - 1) % run.size());
        if (!breaks_cycle) release(run, next);
    };
}

void receive_from_any(Run& run, int /*source*/) { receive_int(run, MPI_ANY_SOURCE); }

void probe_and_receive(Run& run, int source) {
    CALL(MPI_Probe, source, 0, run.comm(), MPI_STATUS_IGNORE);
    receive_int(run, source);
}

// No message ever has the second tag.
void wait_for_either(Run& run, int source) {
    std::array<MPI_Request, 2> requests{};
    for (int tag = 0; tag < 2; ++tag)
        CALL(MPI_Irecv, run.make_buffer(int_type, 1).data(), 1, MPI_INT, source, tag, run.comm(), &requests[tag]);
    int index = 0;
    CALL(MPI_Waitany, 2, requests.data(), &index, MPI_STATUS_IGNORE);
    CALL(MPI_Cancel, &requests[1]);
    CALL(MPI_Wait, &requests[1], MPI_STATUS_IGNORE);
}

void send_synchronously(Run& run, int dest) {
    CALL(MPI_Ssend, run.make_filled_buffer(int_type, 1, 1).data(), 1, MPI_INT, dest, 0, run.comm());
}

void send_large(Run& run) {
    const Buffer& out = run.make_filled_buffer(int_type, large_count, 1);
    const Buffer& in = run.make_buffer(int_type, large_count);
    make_ring_body([&](Run&, int dest) { CALL(MPI_Send, out.data(), large_count, MPI_INT, dest, 0, run.comm()); },
                   [&](Run&, int source) {
                       CALL(MPI_Recv, in.data(), large_count, MPI_INT, source, 0, run.comm(), MPI_STATUS_IGNORE);
                   })(run);
}

void send_other_tag(Run& run) {
    run.mark_ready();
    if (run.rank() == 0) {
        receive_int(run, 1);
        CALL(MPI_Recv, run.make_buffer(int_type, 1).data(), 1, MPI_INT, 1, 1, run.comm(), MPI_STATUS_IGNORE);
        return send_int(run, 1);
    }
    MPI_Request request = MPI_REQUEST_NULL;
    CALL(MPI_Isend, run.make_filled_buffer(int_type, 1, 1).data(), 1, MPI_INT, 0, 1, run.comm(), &request);
    if (!run.is_erroneous()) {
        simulate_computation(run);
        send_int(run, 0);
    }
    receive_int(run, 0);
    CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
}

// Rank 0 waits for `source` while the other ranks finalize. In the control case, the last rank is slow and sends first.
void wait_for_finalized(Run& run, int source) {
    run.mark_ready();
    if (run.rank() == 0) receive_int(run, source);
    if (!run.is_erroneous() && run.is_last_rank()) {
        simulate_computation(run);
        send_int(run, 0);
    }
    if (!run.is_erroneous()) return;
    run.finish();
    CALL(MPI_Finalize, );
}

void receive_before(Run& run, const std::function<void()>& collective) {
    run.mark_ready();
    if (run.rank() == 0) receive_int(run, 1);
    if (run.rank() == 1 && !run.is_erroneous()) {
        simulate_computation(run);
        send_int(run, 0);
    }
    collective();
    if (run.rank() == 1 && run.is_erroneous()) send_int(run, 0);
}

void receive_before_barrier(Run& run) {
    receive_before(run, [&] { CALL(MPI_Barrier, run.comm()); });
}

// A fence need not synchronise. Rank 1's must here, since it cannot return before rank 0's put has arrived.
void receive_before_fence(Run& run) {
    const Buffer& origin = run.make_filled_buffer(int_type, 1, 2);
    const Buffer& target = run.make_buffer(int_type, 1);
    MPI_Win window = MPI_WIN_NULL;
    CALL(MPI_Win_create, target.data(), sizeof(int), 1, MPI_INFO_NULL, run.comm(), &window);
    CALL(MPI_Win_fence, 0, window);
    receive_before(run, [&] {
        if (run.rank() == 0) CALL(MPI_Put, origin.data(), 1, MPI_INT, 1, 0, 1, MPI_INT, window);
        CALL(MPI_Win_fence, 0, window);
    });
    if (run.rank() == 1) target.expect(make_pattern(2));
    CALL(MPI_Win_free, &window);
}

std::vector<ErrorCaseSpec> list_deadlock_cases() {
    return {
        {"receive/pair", "3.5", "Two ranks each receive before they send", "A receive waits for a slow sender",
         make_ring_body(receive_int), true},
        {"receive/ring", "3.5", "Three ranks each receive before they send",
         "Two receives wait in a chain for a slow sender", make_ring_body(receive_int), false, 3},
        {"receive/wildcard", "3.5", "Three ranks each receive from any source before they send",
         "Two wildcard receives wait, and a third rank is slow", make_ring_body(receive_from_any), false, 3},
        {"receive/other-tag", "3.2.4", "The only message on its way has another tag",
         "A message with another tag comes long before the right one", send_other_tag},
        {"receive/barrier", "6.14", "A receive comes before a barrier, and its send after",
         "A receive and its slow send both come before a barrier", receive_before_barrier},
        {"receive/fence", "12.5.1", "A receive comes before a put and its fence, and its send after",
         "A receive and its slow send both come before a put and its fence", receive_before_fence},
        {"receive/probe", "3.8.1", "Two ranks each probe before they send", "A probe waits for a slow sender",
         make_ring_body(probe_and_receive)},
        {"receive/waitany", "3.7.5", "Two ranks each wait for either of two receives before they send",
         "MPI_Waitany waits for a slow sender, and for a message that never comes", make_ring_body(wait_for_either)},
        {"send/large", "3.5", "Two ranks each send 4 MiB before they receive",
         "A send of 4 MiB waits for a slow receiver", send_large},
        {"send/synchronous", "3.4", "Two ranks each call MPI_Ssend before they receive",
         "MPI_Ssend waits for a slow receiver", make_ring_body(send_synchronously, receive_int)},
        {"finalized/source", "11.2.2", "A receive waits for a rank that has finalized",
         "A receive waits for a rank that sends just before it ends", [](Run& run) { wait_for_finalized(run, 1); }},
        {"finalized/wildcard", "11.2.2", "A wildcard receive waits, and all other ranks have finalized",
         "A wildcard receive waits; one rank is done and another is slow",
         [](Run& run) { wait_for_finalized(run, MPI_ANY_SOURCE); }, false, 3},
    };
}

const Registration cycle_cases([](Catalog& catalog) {
    add_error_cases(catalog, {.id = "deadlock/", .needs_own_launch = true}, list_deadlock_cases());
    add_error_cases(
        catalog, {.id = "deadlock/", .strict = true},
        {{"send/small", "3.5", "Two ranks each send an int before they receive, which works only if it is buffered",
          "A send of an int meets a slow receiver",
          make_ring_body([](Run& run, int dest) { send_int(run, dest); }, receive_int)}});
});

}  // namespace
}  // namespace mpisafe::conformance
