// Distributed deadlock detection for one long wait. In each round, the rank asks the ranks that it waits for whether
// they can still end the wait. If none can, it builds the wait-for graph by querying their dependencies in turn; see
// core/deadlock/wait_graph.hpp. Only ranks that are in a long wait themselves reply.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "safety/layer/deadlock/protocol.hpp"
#include "safety/layer/progress/blocking_wait.hpp"
#include "safety/layer/transport/peers.hpp"

namespace mpisafe {

class DeadlockDetector final : public WaitMonitor {
public:
    using Time = std::chrono::steady_clock::time_point;
    static constexpr std::chrono::milliseconds round_interval{250};

    // Any one of `conditions` would end the wait. `conditions` is empty if they are unknown.
    DeadlockDetector(std::vector<WaitCondition> conditions, Time start_time);

    void run_step() override;

private:
    // A member of the communicator to query about `condition`.
    struct PendingQuery {
        const WaitCondition* condition;
        int member;
    };

    void reply_to_query(const ControlMessage& control_message) const;
    WaitReply::Result evaluate_query(const WaitQuery& query, Peer& requester) const;

    void begin_round();
    void send_query(Peer& peer, WaitQuery query);
    void send_next_query();
    void process_reply(Peer& peer, const WaitReply& reply);
    void continue_search();
    void end_round();

    std::string describe_wait(bool as_stall) const;
    void warn_of_stall();

    std::vector<WaitCondition> conditions_;
    CallSite site_;
    Time start_time_;
    Time next_round_;
    WaitState wait_state_;
    bool next_member_is_waiting_ = false;
    bool has_warned_ = false;

    // State of the current round.
    std::optional<std::uint64_t> expected_serial_;
    std::size_t query_count_ = 0;
    std::vector<PendingQuery> pending_queries_;
    WaitState next_wait_state_;
    std::optional<WaitGraph> graph_;
    std::optional<WaitGraph> previous_graph_;
    int missing_rank_ = -1;  // rank in MPI_COMM_WORLD
};

}  // namespace mpisafe
