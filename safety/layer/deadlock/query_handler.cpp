// The part of DeadlockDetector that replies to queries and describes the wait to the user.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "safety/layer/deadlock/deadlock_detector.hpp"
#include "safety/layer/p2p/probe.hpp"
#include "safety/layer/p2p/send.hpp"
#include "safety/layer/progress/stall_watchdog.hpp"

namespace mpisafe {
namespace {

bool has_receive_for(const WaitQuery& query) {
    const auto may_take = [&](const Request& request) {
        return request.may_take(query.communicator, query.source, query.tag);
    };
    return receive_fifo->may_take(query.communicator, {query.source, query.tag}) || request_table->any_of(may_take) ||
           matched_messages->any_of(may_take);
}

std::string format_condition(const WaitCondition& condition, int missing_rank) {
    Communicator& communicator = *condition.communicator;
    const std::string communicator_text = "; communicator " + communicator.name();
    if (condition.kind == WaitCondition::Kind::digest_exchange)
        return (missing_rank < 0 ? "other ranks" : fmt::format("rank {}", missing_rank)) + " to join a collective" +
               communicator_text;
    const std::string peer =
        condition.rank == MPI_ANY_SOURCE ? "any rank" : fmt::format("rank {}", communicator.peer(condition.rank).rank);
    if (condition.kind == WaitCondition::Kind::control_message)
        return peer + " to make the same call" + communicator_text;
    const std::string tag = condition.tag == MPI_ANY_TAG ? ", any tag" : fmt::format(", tag {}", condition.tag);
    if (condition.kind == WaitCondition::Kind::message) return "a message from " + peer + communicator_text + tag;
    return peer + " to receive a message" + communicator_text + tag +
           (sends_are_unbuffered() ? " (--strict buffers no send)" : "");
}

}  // namespace

void DeadlockDetector::reply_to_query(const ControlMessage& control_message) const {
    const auto query = wire::decode<WaitQuery>(control_message.text);
    WaitReply reply{query.serial, {}, {}};
    if (query.is_about_condition) {
        reply.result = evaluate_query(query, *control_message.sender);
        reply.wait_state.wait = wait_state_.wait;
    } else {
        reply.wait_state = wait_state_;
        if (query.needs_description) reply.wait_state.words = describe_wait(false);
    }
    control_message.sender->send_control_message(reply_key, wire::encode(reply));
}

WaitReply::Result DeadlockDetector::evaluate_query(const WaitQuery& query, Peer& requester) const {
    using enum WaitReply::Result;
    const auto make_predicate = [&](WaitCondition::Kind kind, auto matches) {
        return [&query, kind, matches](const WaitCondition& condition) {
            return condition.kind == kind && condition.communicator->id == query.communicator && matches(condition);
        };
    };
    if (query.kind == WaitCondition::Kind::message) {
        requester.close_runs();  // announces every message that is still in flight
    } else if (query.kind == WaitCondition::Kind::receive) {
        const auto matches = [&](const WaitCondition& condition) {
            return Envelope{condition.rank, condition.tag}.matches({query.source, query.tag});
        };
        if (requester.received.count_unconsumed(query.communicator, query.tag).value_or(0) == 0 ||
            has_receive_for(query) ||
            std::ranges::any_of(conditions_, make_predicate(WaitCondition::Kind::message, matches))) {
            return may_progress;
        }
    } else if (query.kind == WaitCondition::Kind::digest_exchange) {
        const std::optional<std::uint64_t> collective_sequence =
            communicators->get_collective_sequence(query.communicator);
        if (!collective_sequence) return may_progress;
        const auto is_queried_collective =
            make_predicate(WaitCondition::Kind::digest_exchange,
                           [&](const WaitCondition& condition) { return condition.number == query.number; });
        if (*collective_sequence >= query.number)
            return !process->finalizing && std::ranges::any_of(conditions_, is_queried_collective)
                       ? waits_in_collective
                       : has_left_collective;
        // MPI_Finalize joins every further digest exchange on MPI_COMM_WORLD, as a mismatch.
        if (process->finalizing && query.communicator == communicators->find(MPI_COMM_WORLD)->id) return may_progress;
    }
    return is_blocked;
}

std::string DeadlockDetector::describe_wait(bool as_stall) const {
    constexpr std::size_t max_described_count = 4;
    if (process->finalizing) return "is in " + process->finalized_at.text();
    std::vector<std::string> texts;
    for (std::size_t i = 0; i < std::min(conditions_.size(), max_described_count); ++i)
        texts.push_back(format_condition(conditions_[i], missing_rank_));
    if (conditions_.size() > max_described_count)
        texts.push_back(fmt::format("{} more", conditions_.size() - max_described_count));
    if (conditions_.empty()) texts.emplace_back("an untracked request");
    const std::string wait =
        as_stall ? fmt::format("has waited {} s", process->settings.stall_seconds) : "waits in " + site_.text();
    return fmt::format("{} for {}", wait, fmt::join(texts, ", or for "));
}

// Among the ranks in a collective, only the predecessor of a missing rank warns. Waiting in MPI_Finalize is not a
// stall.
void DeadlockDetector::warn_of_stall() {
    if (!process->finalizing && !next_member_is_waiting_ && !std::exchange(has_warned_, true))
        report_stall(site_, describe_wait(true));
}

}  // namespace mpisafe
