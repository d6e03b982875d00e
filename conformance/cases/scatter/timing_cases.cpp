// Ranks that arrive late must not change a scatter's or a gather's result. They show whether it synchronises.
#include <unistd.h>

#include "conformance/cases/scatter/fixture.hpp"

namespace mpisafe::conformance {
namespace {

constexpr int round_count = 3;
// A sender that has not returned after this many 1 ms polls counts as synchronizing with the receiver.
constexpr int max_poll_count = 50;

// The data changes just before each call, and again as soon as the call is over: a rank that reads a buffer too early
// or too late gets the values of another round.
void arrive_late(Run& run, const ScatterFixture& fixture, int late) {
    CollectiveCall& collective_call = fixture.prepare(run, run.comm());
    const bool persistent = fixture.config.mode == Mode::persistent;
    if (persistent) collective_call.initiate();
    for (int round = 0; round < round_count; ++round) {
        if (run.rank() == late) {
            for (int other = 1; other < run.size(); ++other) run.wait_for_signal(MPI_ANY_SOURCE);
            run.delay_with_progress();
        } else {
            run.send_signal(late);
        }
        collective_call.advance_round();
        if (persistent) {
            collective_call.start_if_persistent();
        } else {
            collective_call.initiate();
        }
        collective_call.wait_and_verify();
        collective_call.advance_round();
    }
    if (persistent) CALL(MPI_Request_free, &collective_call.request);
}

// The ranks that only send run many calls ahead of a slow receiver, or wait again and again for a slow sender.
void run_with_slow_root(Run& run, const ScatterFixture& fixture) {
    CollectiveCall& collective_call = fixture.prepare(run, run.comm());
    for (int round = 0; round < 12; ++round) {
        if (run.rank() == fixture.root) usleep(500);
        collective_call.advance_round();
        collective_call.execute();
    }
}

// The sender's part of the call cannot depend on the receiver's data, so it may leave first, or may not.
void observe_synchronization(Run& run, const ScatterFixture& fixture) {
    const int sender = fixture.is_scatter() ? fixture.root : 1 - fixture.root;
    CollectiveCall& collective_call = fixture.prepare(run, make_reversed_comm(run));
    if (run.rank() == sender) {
        run.send_signal(1 - sender);
        collective_call.execute();
        CALL(MPI_Send, nullptr, 0, MPI_INT, 1 - sender, 0, run.comm());
        return;
    }
    MPI_Request left = MPI_REQUEST_NULL;
    CALL(MPI_Irecv, nullptr, 0, MPI_INT, sender, 0, run.comm(), &left);
    run.wait_for_signal(sender);
    int has_left = 0;
    for (int poll_count = 0; poll_count < max_poll_count && has_left == 0; ++poll_count) {
        usleep(1000);
        CALL(MPI_Test, &left, &has_left, MPI_STATUS_IGNORE);
    }
    event_log::record_case_value("synchronised", has_left != 0 ? "false" : "true");
    collective_call.execute();
    CALL(MPI_Wait, &left, MPI_STATUS_IGNORE);
}

Case make_case_with_body(const ScatterFixture& fixture, const char* name, const char* purpose,
                         std::function<void(Run&)> body) {
    Case entry = fixture.make_case(name, purpose, {});
    entry.body = std::move(body);
    entry.quick =
        fixture.config.ranks == 2 && fixture.config.mode == Mode::blocking && fixture.call->counts == Counts::equal;
    return entry;
}

void add_timing(Catalog& catalog, const ScatterFixture& fixture) {
    catalog.add_legal(make_case_with_body(fixture, "late-root",
                                          "which changes its data and arrives last; no rank gets stale data",
                                          [fixture](Run& run) { arrive_late(run, fixture, fixture.root); }));
    catalog.add_legal(make_case_with_body(fixture, "late-leaf",
                                          "another rank arrives last, while the senders reuse their buffers",
                                          [fixture](Run& run) { arrive_late(run, fixture, 0); }));
    if (fixture.config.mode == Mode::persistent || fixture.config.ranks != 2) return;
    catalog.add_legal(make_case_with_body(fixture, "slow-root",
                                          "which is slow in each of 12 calls; no call gets another's data",
                                          [fixture](Run& run) { run_with_slow_root(run, fixture); }));
    Case observed =
        make_case_with_body(fixture, "synchronises", "records whether the sender can leave before the receiver enters",
                            [fixture](Run& run) { observe_synchronization(run, fixture); });
    observed.section = "6.1";
    catalog.add_legal(observed);
}

const Registration timing_cases([](Catalog& catalog) {
    for (const char* name : scatter_calls) {
        for (const bool is_large : {false, true}) {
            for (const Mode mode : {Mode::blocking, Mode::nonblocking, Mode::persistent}) {
                add_timing(catalog, {&find_collective(name), {.mode = mode, .is_large = is_large}, 1});
            }
            // From four ranks on, a tree passes data through ranks in between.
            add_timing(catalog, {&find_collective(name), {.ranks = 4, .is_large = is_large}, 2});
        }
    }
});

}  // namespace
}  // namespace mpisafe::conformance
