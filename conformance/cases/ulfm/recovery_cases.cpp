// Recovery after a process failure: acknowledge, revoke, agree and shrink.

#include "conformance/cases/collective/config.hpp"
#include "conformance/cases/ulfm/process_failure.hpp"

namespace mpisafe::conformance {
namespace {

// Each survivor detects the failure in a receive.
void kill_and_detect(Run& run, MPI_Comm comm, int failed_rank) {
    if (run.rank() != failed_rank) event_log::record_rank_value("must_be_told");
    kill_rank(run, failed_rank);
    check_failure(CALL(MPI_Recv, nullptr, 0, MPI_INT, failed_rank, 0, comm, MPI_STATUS_IGNORE));
}

void acknowledge_failure(Run& run, int failed_rank) {
    MPI_Group failed = MPI_GROUP_NULL;
    int acknowledged = 0;
    int same = MPI_UNEQUAL;
    if (CALL_ULFM(MPIX_Comm_get_failed, run.comm(), &failed)) {
        CALL(MPI_Group_compare, failed, make_group(run, {failed_rank}), &same);
        CALL(MPI_Group_free, &failed);
    }
    expect_always(same == MPI_IDENT, "the group of failed ranks is not exactly the killed rank");
    CALL_ULFM(MPIX_Comm_ack_failed, run.comm(), run.size(), &acknowledged);
    expect_always(acknowledged == 1, std::to_string(acknowledged) + " failures were acknowledged");
}

// Each rank clears its own bit, so only the bit of `failed_rank` remains in the agreed flag.
bool agree_on_flag(const Run& run, int failed_rank) {
    int flag = ((1 << run.size()) - 1) & ~(1 << run.rank());
    const bool succeeded = !check_failure(CALL_ULFM(MPIX_Comm_agree, run.comm(), &flag));
    expect_always(flag == 1 << failed_rank, "the agreed flag is " + std::to_string(flag));
    return succeeded;
}

// The survivors keep their order, and messages and collectives work among them.
void shrink_and_communicate(Run& run, int failed_rank) {
    MPI_Comm shrunk = MPI_COMM_NULL;
    if (!CALL_ULFM(MPIX_Comm_shrink, run.comm(), &shrunk)) return expect_always(false, "the shrink failed");
    std::vector<int> survivors;
    for (int rank = 0; rank < run.size(); ++rank) {
        if (rank != failed_rank) survivors.push_back(rank);
    }
    if (get_world_ranks(shrunk) != survivors) return expect_always(false, "the shrunk communicator has other members");
    const int initial_error_count = event_log::get_error_count();
    const int size = static_cast<int>(survivors.size());
    const int new_rank = translate_world_rank(shrunk, run.rank());
    const int left = (new_rank + size - 1) % size;
    Buffer& received = run.make_buffer(int_type, 4);
    CALL(MPI_Sendrecv, run.make_filled_buffer(int_type, 4, new_rank).data(), 4, MPI_INT, (new_rank + 1) % size, 0,
         received.data(), 4, MPI_INT, left, 0, shrunk, MPI_STATUS_IGNORE);
    received.expect(make_pattern(left));
    CollectiveCall::prepare(run, shrunk, {.call = &find_collective("allreduce")}).execute();
    expect_always(event_log::get_error_count() == initial_error_count, "a call on the shrunk communicator failed");
}

// Any rank could be the sender, so the receive reports the failure until it is acknowledged, and then completes.
void receive_wildcard(Run& run, int failed_rank, bool blocking) {
    constexpr int sender = 3;
    constexpr int sent = 17;
    int value = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    if (run.rank() == 0) event_log::record_rank_value("must_be_told");
    if (run.rank() == 0 && !blocking) CALL(MPI_Irecv, &value, 1, MPI_INT, MPI_ANY_SOURCE, 0, run.comm(), &request);
    kill_rank(run, failed_rank);
    if (run.rank() == sender) {
        run.wait_for_signal(0);
        CALL(MPI_Send, &sent, 1, MPI_INT, 0, 0, run.comm());
    }
    if (run.rank() != 0) return;
    const auto receive = [&] {
        return blocking ? CALL(MPI_Recv, &value, 1, MPI_INT, MPI_ANY_SOURCE, 0, run.comm(), MPI_STATUS_IGNORE)
                        : CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
    };
    check_failure(receive());
    acknowledge_failure(run, failed_rank);
    run.send_signal(sender);
    expect_always(receive() && value == sent, "the receive did not go on after the acknowledgement");
}

// Rank 0 waits for `failed_rank`, and all others wait for rank 0. Only the revocation can unblock them.
void revoke_comm(Run& run, int failed_rank) {
    if (run.rank() != failed_rank) event_log::record_rank_value("must_be_told");
    kill_rank(run, failed_rank);
    check_failure(
        CALL(MPI_Recv, nullptr, 0, MPI_INT, run.rank() == 0 ? failed_rank : 0, 0, run.comm(), MPI_STATUS_IGNORE));
    if (run.rank() == 0) expect_always(CALL_ULFM(MPIX_Comm_revoke, run.comm()), "the revocation failed");
    expect_always(!CALL(MPI_Barrier, run.comm()), "a barrier succeeded on a revoked communicator");
}

const Registration recovery_cases([](Catalog& catalog) {
    constexpr int leaf = 2;
    const auto add = [&](const std::string& id, const std::string& purpose, const std::function<void(Run&)>& body) {
        catalog.add_legal(make_ulfm_case("recovery/" + id, purpose, "failure mitigation functions", body));
    };
    add("wildcard/recv", "A wildcard MPI_Recv fails until the death is acknowledged",
        [](Run& run) { receive_wildcard(run, leaf, true); });
    add("wildcard/wait", "A wildcard MPI_Irecv stays pending, and completes after the acknowledgement",
        [](Run& run) { receive_wildcard(run, leaf, false); });
    add("revoke", "Rank 0 revokes, which frees the ranks that wait for it", [](Run& run) { revoke_comm(run, leaf); });
    add("agree/unacknowledged", "The survivors agree on a flag, and all learn of the death from that", [](Run& run) {
        if (run.rank() != leaf) event_log::record_rank_value("must_be_told");
        kill_rank(run, leaf);
        agree_on_flag(run, leaf);
    });
    add("agree/acknowledged", "An agreement succeeds once all have acknowledged the death", [](Run& run) {
        kill_and_detect(run, run.comm(), leaf);
        acknowledge_failure(run, leaf);
        expect_always(agree_on_flag(run, leaf), "the agreement reported an acknowledged death");
    });
    add("shrink/unnoticed", "The survivors shrink before any is notified, and continue", [](Run& run) {
        kill_rank(run, leaf);
        shrink_and_communicate(run, leaf);
    });
    for (const int failed_rank : {0, leaf}) {
        add("whole/rank-" + std::to_string(failed_rank),
            "Rank " + std::to_string(failed_rank) + " dies; the others acknowledge, revoke, agree, shrink and continue",
            [failed_rank](Run& run) {
                kill_and_detect(run, MPI_COMM_WORLD, failed_rank);
                acknowledge_failure(run, failed_rank);
                CALL_ULFM(MPIX_Comm_revoke, run.comm());
                expect_always(agree_on_flag(run, failed_rank), "the agreement failed on the revoked communicator");
                shrink_and_communicate(run, failed_rank);
            });
    }
});

}  // namespace
}  // namespace mpisafe::conformance
