// Run-length encodes the signatures of the messages sent to one peer (signature_update.hpp).
#pragma once

#include <boost/container/static_vector.hpp>
#include <vector>

#include "safety/core/p2p/periodic_pattern.hpp"
#include "safety/core/p2p/signature_update.hpp"
#include "safety/core/platform/call_site.hpp"
#include "safety/core/signature/signature.hpp"

namespace mpisafe {

// A `PacketWriter` delivers data to the peer in order, by `write_update(SignatureUpdate)` and `describe(std::string)`.
class SignatureEncoder {
public:
    // Fast path: counts a message whose signature the peer can infer. Otherwise returns false with no side effect, and
    // the caller must call open().
    bool extend(MatchKey match_key, std::uint64_t node_key, std::uint64_t count, const CallSite& site) {
        if (Run& run = runs_[match_key.slot()]; run.match_key == match_key) [[likely]] {
            if (run.node_key != node_key || run.count != count) return false;
            ++run.length;
            return true;
        }
        const Message& next = pattern_.next();
        if (next.match_key != match_key || next.node_key != node_key || next.count != count) return false;
        pattern_.advance();
        origins_[match_key.slot()] = {match_key, site};
        return true;
    }

    template <class PacketWriter>
    void open(MatchKey match_key, const SignatureNode& unit, std::uint64_t count, const CallSite& site,
              PacketWriter& writer) {
        if (pattern_.is_active()) writer.write_update(end_pattern(0));
        const Message message{match_key, unit.key(), count, get_node_index(unit, writer)};
        origins_[match_key.slot()] = {match_key, site};
        if (append_to_history(message)) [[unlikely]] {
            for (const SignatureUpdate& update : start_pattern()) writer.write_update(update);
            if (pattern_.is_active()) return;
        }
        Run& run = runs_[match_key.slot()];
        writer.write_update({SignatureUpdate::Kind::run, false, message.unit, match_key, count, run.length});
        run = {match_key, message.node_key, count, 1};
    }

    // Retracts the last message on `match_key`, which the library rejected. Send the returned update to the peer.
    SignatureUpdate retract(MatchKey match_key);
    // Returns the updates that give the peer the exact number of messages sent.
    std::vector<SignatureUpdate> close_all();

    bool has_sent() const { return !described_keys_.empty(); }
    // Returns the call that opened the latest run of `match_key`, if it is still recorded.
    std::optional<CallSite> get_origin(MatchKey match_key) const;

private:
    struct Run {
        MatchKey match_key;
        std::uint64_t node_key = 0, count = 0, length = 0;
    };
    struct Message {
        MatchKey match_key;
        std::uint64_t node_key = 0, count = 0;
        std::uint32_t unit = 0;
        std::int64_t stride = 0;
    };

    template <class PacketWriter>
    std::uint32_t get_node_index(const SignatureNode& unit, PacketWriter& writer) {
        std::uint8_t& hint = hints_[unit.key() % hints_.size()];
        if (hint >= described_keys_.size() || described_keys_[hint] != unit.key()) [[unlikely]] {
            if (find_or_add_node(unit.key(), hint)) writer.describe(unit.describe());
        }
        return hint;
    }
    // Sets `index` for `node_key`. Returns true if the node has not been described to the peer.
    bool find_or_add_node(std::uint64_t node_key, std::uint8_t& index);

    // Returns true once the history is long enough for period detection.
    bool append_to_history(const Message& message) {
        // The previous run may have been short, in which case the pattern lists each of its messages as a step.
        const std::uint64_t length = history_.empty() ? 0 : runs_[history_.back().match_key.slot()].length;
        for (std::uint64_t i = 1; i < length && length <= max_repeat_count; ++i) history_.push_back(history_.back());
        history_.push_back(message);
        return history_.size() >= required_history_length_;
    }
    // Returns no updates if the history is not periodic. The pattern starts with the last message of the history.
    std::vector<SignatureUpdate> start_pattern();
    bool has_period(std::size_t period) const;
    SignatureUpdate end_pattern(std::uint64_t retracted);
    static SignatureUpdate close(Run& run);

    static constexpr std::size_t history_length = 3 * max_period, max_repeat_count = 4;

    std::array<Run, MatchKey::slots> runs_;
    PeriodicPattern<Message> pattern_;
    std::array<std::pair<MatchKey, CallSite>, MatchKey::slots> origins_;
    std::vector<std::uint64_t> described_keys_;  // the keys of the nodes that the peer knows
    std::array<std::uint8_t, max_described_node_count> hints_{};
    std::size_t required_history_length_ = history_length;
    boost::container::static_vector<Message, history_length + max_repeat_count> history_;
};

}  // namespace mpisafe
