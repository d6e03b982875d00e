// Implements the slow paths of SignatureDecoder: the backlog, periodic patterns and late updates.
#include "safety/core/p2p/signature_decoder.hpp"

#include <algorithm>
#include <utility>

namespace mpisafe {
namespace {

bool may_match(const SignatureDecoder::Run& step, std::uint64_t communicator, std::optional<int> tag) {
    return step.match_key.matches(communicator, step.stride == 0 ? tag : std::nullopt);
}

}  // namespace

void SignatureDecoder::add_node(const std::string& description) {
    if (nodes_.size() == max_described_node_count) nodes_.clear();
    nodes_.push_back(SignatureNode::from_description(description));
}

void SignatureDecoder::apply_other(const SignatureUpdate& update) {
    if (abandoned_) return;
    if (update.kind == SignatureUpdate::Kind::end_of_run) {
        Run ended = std::exchange(open_runs_[update.match_key.slot()], {});
        if (ended.taken != update.ended_after) move_to_backlog(std::move(ended), update.ended_after);
    } else if (update.kind == SignatureUpdate::Kind::end_of_pattern) {
        if (!pattern_.is_active()) return abandon();
        while (pattern_.get_message_count() > update.ended_after) rewind_pattern();
        move_steps_to_backlog(update.ended_after - pattern_.get_message_count(), false);
        pattern_.stop();
    } else {
        Run& step = steps_.emplace_back();
        fill(step, update);
        step.stride = update.stride;
        step.predicted = true;
        if (update.kind == SignatureUpdate::Kind::last_step) pattern_.start(std::exchange(steps_, {}));
    }
}

void SignatureDecoder::move_to_backlog(Run run, std::uint64_t length) {
    if (abandoned_) return;
    if (run.taken > length) return excesses_.push_back({run.match_key, run.taken - length});
    run.length = length;
    max_backlog_bytes_ = std::max(backlog_.empty() ? 0 : max_backlog_bytes_, run.bytes);
    backlog_[run.match_key].push_back(std::move(run));
}

void SignatureDecoder::move_steps_to_backlog(std::uint64_t count, bool predicted) {
    for (; count != 0; --count, pattern_.advance()) {
        Run message = pattern_.next();
        message.predicted = predicted;
        move_to_backlog(std::move(message), 1);
    }
}

// Undoes the last step, whose message was never sent. The step was either skipped, and is in the backlog, or consumed.
void SignatureDecoder::rewind_pattern() {
    pattern_.rewind();
    const MatchKey match_key = pattern_.next().match_key;
    if (const auto found = backlog_.find(match_key); found != backlog_.end()) {
        found->second.pop_back();
        if (found->second.empty()) backlog_.erase(found);
    } else if (has_excess() && excesses_.back().match_key == match_key) {
        ++excesses_.back().count;
    } else {
        excesses_.push_back({match_key, 1});
    }
}

SignatureDecoder::Run* SignatureDecoder::skip_to(MatchKey match_key) {
    // Beyond this distance, the message has more likely overtaken the update that ends the pattern.
    constexpr std::uint64_t max_distance = 1 << 22;
    if (pattern_.next().match_key != match_key) {
        const std::uint64_t distance = pattern_.get_distance_to(match_key).value_or(UINT64_MAX);
        if (distance > max_distance) return nullptr;
        move_steps_to_backlog(distance, true);
    }
    return &pattern_.next();
}

SignatureDecoder::Run* SignatureDecoder::find_oldest_in_backlog(MatchKey match_key) {
    const auto found = backlog_.find(match_key);
    return found == backlog_.end() ? nullptr : &found->second.front();
}

void SignatureDecoder::drop_oldest(MatchKey match_key) {
    const auto found = backlog_.find(match_key);
    found->second.pop_front();
    if (found->second.empty()) backlog_.erase(found);
}

std::optional<std::vector<const SignatureDecoder::Run*>> SignatureDecoder::outstanding(MatchKey match_key,
                                                                                       std::size_t max_count) const {
    std::vector<const Run*> runs;
    if (const auto found = backlog_.find(match_key); found != backlog_.end()) {
        if (found->second.size() >= max_count) return std::nullopt;
        for (const Run& run : found->second) runs.push_back(&run);
    }
    if (const Run& run = open_runs_[match_key.slot()]; run.match_key == match_key) runs.push_back(&run);
    for (const Run& step : pattern_.steps()) {
        if (may_match(step, match_key.communicator, static_cast<int>(match_key.tag))) runs.push_back(&step);
    }
    return runs;
}

std::optional<std::uint64_t> SignatureDecoder::count_unconsumed(std::uint64_t communicator,
                                                                std::optional<int> tag) const {
    const auto is_selected = [&](MatchKey match_key) { return match_key.matches(communicator, tag); };
    if (abandoned_ || std::ranges::any_of(open_runs_, is_selected, &Run::match_key)) return std::nullopt;
    if (std::ranges::any_of(pattern_.steps(), [&](const Run& step) { return may_match(step, communicator, tag); }))
        return std::nullopt;
    std::uint64_t count = 0;
    for_each_unconsumed(
        [&](MatchKey match_key, std::uint64_t messages) { count += is_selected(match_key) ? messages : 0; });
    return count;
}

std::uint64_t SignatureDecoder::longest(std::uint64_t communicator, std::optional<int> tag) const {
    if (abandoned_) return UINT64_MAX;
    std::uint64_t longest = backlog_.empty() ? 0 : max_backlog_bytes_;
    for (const Run& run : open_runs_) {
        if (run.match_key.matches(communicator, tag)) longest = std::max(longest, run.bytes);
    }
    for (const Run& step : pattern_.steps()) {
        if (may_match(step, communicator, tag)) longest = std::max(longest, step.bytes);
    }
    return longest;
}

void SignatureDecoder::abandon() {
    abandoned_ = true;
    open_runs_ = {};
    pattern_.stop();
    backlog_.clear();
    excesses_.clear();
}

}  // namespace mpisafe
