#include "safety/layer/deadlock/deadlock_detector.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "safety/layer/deadlock/program_threads.hpp"
#include "safety/layer/p2p/probe.hpp"
#include "safety/layer/progress/blocking_wait.hpp"
#include "safety/layer/receives/receive_verifier.hpp"
#include "safety/layer/runtime/error_handlers.hpp"

namespace mpisafe {
namespace {

constinit std::uint64_t last_serial = 0;

int get_next_member(int member, const Communicator& communicator) { return (member + 1) % communicator.member_count(); }

// Whether other receives have matched every message from `sender` that could satisfy `condition`. Valid only after
// `sender` has flushed its signature updates.
bool has_no_message_in_flight(Peer& sender, int source, const WaitCondition& condition) {
    const std::uint64_t id = condition.communicator->id;
    const std::optional<std::uint64_t> unconsumed_count =
        sender.received.count_unconsumed(id, unless_wildcard(condition.tag));
    if (!unconsumed_count || *unconsumed_count == 0) return unconsumed_count.has_value();
    std::uint64_t matched_count = receive_fifo->count_finished(id, {source, condition.tag});
    const auto count = [&](Request& request) {
        if (request.has_uncounted(id, source, condition.tag)) ++matched_count;
        return false;
    };
    request_table->any_of(count);
    matched_messages->any_of(count);
    return matched_count == *unconsumed_count;
}

// Each condition costs one query, so duplicates are removed. With many receives, the query covers any tag instead.
std::vector<WaitCondition> deduplicate_conditions(std::vector<WaitCondition> conditions) {
    constexpr std::size_t max_condition_count = 64;
    for (WaitCondition& condition : conditions) {
        if (conditions.size() > max_condition_count && condition.kind == WaitCondition::Kind::message)
            condition.tag = MPI_ANY_TAG;
    }
    const auto key = [](const WaitCondition& condition) {
        return std::tuple(condition.kind, condition.communicator->id, condition.rank, condition.tag, condition.number);
    };
    std::ranges::sort(conditions, {}, key);
    const auto same = [&](const WaitCondition& left, const WaitCondition& right) { return key(left) == key(right); };
    conditions.erase(std::unique(conditions.begin(), conditions.end(), same), conditions.end());
    return conditions;
}

}  // namespace

DeadlockDetector::DeadlockDetector(std::vector<WaitCondition> conditions, Time start_time)
    : conditions_(deduplicate_conditions(std::move(conditions))), start_time_(start_time) {
    if (!conditions_.empty()) site_ = conditions_.front().site;
    if (const CallContext* call = CallContext::current()) site_ = call->site();
    wait_state_.wait = ++last_serial;
    wait_state_.stuck = wait_state_.finalizing = process->finalizing;
}

void DeadlockDetector::run_step() {
    receive_verifier->resolve_all();  // the in-flight test counts received messages
    for (const ControlMessage& control_message : peers->take_control_messages(reply_key)) {
        control_message.sender->has_pending_query = false;
        const auto reply = wire::decode<WaitReply>(control_message.text);
        if (reply.serial != expected_serial_) continue;
        if (graph_) {
            graph_->add(control_message.sender->rank, reply.wait_state);
            continue_search();
        } else {
            process_reply(*control_message.sender, reply);
        }
    }
    // A query that is still unanswered at next_round_ went to a busy rank, and the waits may have changed meanwhile.
    const Time now = Clock::now();
    if (now > next_round_ && !process->finalizing) begin_round();
    for (const ControlMessage& control_message : peers->take_control_messages(query_key))
        reply_to_query(control_message);
    if (now - start_time_ > std::chrono::duration<double>(process->settings.stall_seconds)) warn_of_stall();
}

void DeadlockDetector::begin_round() {
    graph_.reset();
    pending_queries_.clear();
    query_count_ = 0;
    next_wait_state_ = {};
    next_wait_state_.wait = wait_state_.wait;
    for (const WaitCondition& condition : conditions_) {
        const Communicator& communicator = *condition.communicator;
        (condition.kind == WaitCondition::Kind::digest_exchange ? next_wait_state_.for_collective
                                                                : next_wait_state_.for_message) = true;
        if (condition.kind == WaitCondition::Kind::digest_exchange) {
            pending_queries_.push_back({&condition, get_next_member(communicator.own_member(), communicator)});
        } else {
            pending_queries_.push_back(
                {&condition, communicator.member_of_peer(condition.rank == MPI_ANY_SOURCE ? 0 : condition.rank)});
        }
    }
    if (conditions_.empty()) {
        end_round();
    } else {
        send_next_query();
    }
}

void DeadlockDetector::send_query(Peer& peer, WaitQuery query) {
    // At most one query per peer, so that queries do not accumulate at a rank that computes for hours.
    if (std::exchange(peer.has_pending_query, true)) return end_round();
    expected_serial_ = query.serial = ++last_serial;
    next_round_ = Clock::now() + 2 * peer_timeout;
    ++query_count_;
    peer.send_control_message(query_key, wire::encode(query));
}

void DeadlockDetector::send_next_query() {
    if (pending_queries_.empty()) {
        // In a fault-tolerant job, any rank can end a wait by revoking its communicator.
        next_wait_state_.stuck = !process->fault_tolerant && !threads::others_may_call();
        wait_state_ = next_wait_state_;
        if (previous_graph_) next_wait_state_.words = describe_wait(false);
        graph_.emplace(process->rank, next_wait_state_);
        return continue_search();
    }
    const auto [condition, member] = pending_queries_.back();
    Communicator& communicator = *condition->communicator;
    Peer& peer = communicator.member(member);
    if (condition->kind == WaitCondition::Kind::digest_exchange) {
        if (member == communicator.own_member()) return end_round();  // all have joined
        if (!next_member_is_waiting_) missing_rank_ = peer.rank;
    }
    if (condition->kind == WaitCondition::Kind::receive && !peer.has_pending_query) peer.close_runs();
    send_query(peer, {0, true, condition->kind, communicator.id, condition->number, communicator.rank, condition->tag});
}

void DeadlockDetector::process_reply(Peer& peer, const WaitReply& reply) {
    using enum WaitReply::Result;
    auto& [condition, member] = pending_queries_.back();
    const Communicator& communicator = *condition->communicator;
    if (condition->kind == WaitCondition::Kind::digest_exchange) {
        next_member_is_waiting_ = reply.result == waits_in_collective;
        missing_rank_ = next_member_is_waiting_ ? -1 : peer.rank;
    }
    if (reply.result == has_left_collective) {
        member = get_next_member(member, communicator);
        return send_next_query();
    }
    if (reply.result == may_progress ||
        (condition->kind == WaitCondition::Kind::message &&
         !has_no_message_in_flight(peer, member - communicator.member_of_peer(0), *condition))) {
        return end_round();
    }
    if (condition->kind == WaitCondition::Kind::digest_exchange)
        (next_member_is_waiting_ ? next_wait_state_.following_collectives : next_wait_state_.incomplete_collectives)
            .push_back(mix(communicator.id, condition->number));
    next_wait_state_.behind.emplace_back(peer.rank, reply.wait_state.wait);
    const bool has_more = condition->kind == WaitCondition::Kind::message && condition->rank == MPI_ANY_SOURCE &&
                          ++member != communicator.member_of_peer(communicator.peer_count);
    if (!has_more) pending_queries_.pop_back();
    send_next_query();
}

void DeadlockDetector::continue_search() {
    if (const std::optional<int> rank = graph_->next())
        return send_query(peers->at(*rank),
                          {.needs_description = previous_graph_ && graph_->size() < WaitGraph::max_described_count});
    if (!graph_->proves_deadlock()) return end_round();
    // Requiring the same graph in two consecutive rounds excludes a wait that was just ending, or that a call which
    // bypasses the layer ends.
    if (previous_graph_ && graph_->has_same_waits(*previous_graph_)) {
        if (reporter->report({graph_->get_check(), graph_->describe(), site_}))
            error_handlers::abort_job(MPI_ERR_OTHER);
        end_round();
        next_round_ = Time::max();
        return;
    }
    WaitGraph graph = std::move(*graph_);
    end_round();
    previous_graph_ = std::move(graph);
    next_round_ += round_interval;
}

void DeadlockDetector::end_round() {
    // The delay grows with the number of queries, which bounds the traffic in a large job.
    constexpr std::chrono::milliseconds delay_per_query{2};
    expected_serial_.reset();
    graph_.reset();
    previous_graph_.reset();
    next_round_ = Clock::now() + round_interval + delay_per_query * query_count_;
}

}  // namespace mpisafe
