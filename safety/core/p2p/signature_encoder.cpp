// Implements the slow paths of SignatureEncoder: period detection, retraction and closing of runs.
#include "safety/core/p2p/signature_encoder.hpp"

#include <algorithm>

namespace mpisafe {

using enum SignatureUpdate::Kind;

bool SignatureEncoder::find_or_add_node(std::uint64_t node_key, std::uint8_t& index) {
    const auto found = std::ranges::find(described_keys_, node_key);
    const bool is_new = found == described_keys_.end();
    if (is_new && described_keys_.size() == max_described_node_count) {
        described_keys_.clear();
        history_.clear();
    }
    index = static_cast<std::uint8_t>(is_new ? described_keys_.size() : found - described_keys_.begin());
    if (is_new) described_keys_.push_back(node_key);
    return is_new;
}

bool SignatureEncoder::has_period(std::size_t period) const {
    const auto get_stride = [&](std::size_t i) {
        return history_[i].match_key.tag - history_[i - period].match_key.tag;
    };
    for (std::size_t i = period; i < history_.size(); ++i) {
        const Message& current = history_[i];
        const Message& previous = history_[i - period];
        if (current.match_key.communicator != previous.match_key.communicator || current.unit != previous.unit ||
            current.count != previous.count || (i >= 2 * period && get_stride(i) != get_stride(i - period))) {
            return false;
        }
    }
    return true;
}

std::vector<SignatureUpdate> SignatureEncoder::start_pattern() {
    std::vector<SignatureUpdate> updates;
    std::size_t period = 1;
    const std::size_t period_limit = std::min(max_period, (history_.size() - 1) / 2);
    while (period <= period_limit && !has_period(period)) ++period;
    required_history_length_ = history_length;
    if (period <= period_limit) {
        boost::container::static_vector<Message, max_period> steps;
        for (std::size_t i = history_.size() - 1 - period; steps.size() < period; ++i) {
            Message& next = steps.emplace_back(history_[i]);
            next.stride = next.match_key.tag - history_[i - period].match_key.tag;
            next.match_key.tag += next.stride;
            if (Run& open = runs_[next.match_key.slot()]; open.match_key == next.match_key)
                updates.push_back(close(open));
            updates.push_back({steps.size() == period ? last_step : step, false, next.unit, next.match_key, next.count,
                               0, next.stride});
        }
        pattern_.start({steps.data(), steps.size()});
        pattern_.advance();
    }
    history_.clear();
    return updates;
}

SignatureUpdate SignatureEncoder::end_pattern(std::uint64_t retracted) {
    const SignatureUpdate end{end_of_pattern, false, 0, {}, 0, pattern_.get_message_count() - retracted};
    // A long loop is likely to be entered again, so its pattern is detected sooner the next time.
    if (pattern_.get_message_count() >= history_length) required_history_length_ = 2 * pattern_.steps().size() + 1;
    pattern_.stop();
    return end;
}

SignatureUpdate SignatureEncoder::close(Run& open) {
    const SignatureUpdate end{end_of_run, false, 0, open.match_key, 0, open.length};
    open = {};
    return end;
}

SignatureUpdate SignatureEncoder::retract(MatchKey match_key) {
    Run& open = runs_[match_key.slot()];
    if (open.match_key != match_key) return end_pattern(1);
    --open.length;
    return close(open);
}

std::vector<SignatureUpdate> SignatureEncoder::close_all() {
    std::vector<SignatureUpdate> ends;
    if (pattern_.is_active()) ends.push_back(end_pattern(0));
    for (Run& open : runs_) {
        if (open.length != 0) ends.push_back(close(open));
    }
    return ends;
}

std::optional<CallSite> SignatureEncoder::get_origin(MatchKey match_key) const {
    const auto& [latest, site] = origins_[match_key.slot()];
    return latest == match_key ? std::optional(site) : std::nullopt;
}

}  // namespace mpisafe
