// Reconstructs the signature of each message from one peer from its run-length encoded updates (signature_update.hpp).
#pragma once

#include <list>
#include <memory_resource>
#include <unordered_map>
#include <utility>
#include <vector>

#include "safety/core/p2p/periodic_pattern.hpp"
#include "safety/core/p2p/signature_update.hpp"
#include "safety/core/signature/signature.hpp"

namespace mpisafe {

class SignatureDecoder {
public:
    struct Run {
        MatchKey match_key;
        std::uint64_t node_key = 0, bytes = 0;  // of the signature
        std::uint64_t taken = 0;
        std::uint64_t length = 0;  // 0 while the run is open
        Signature signature;
        std::int64_t stride = 0;  // the tag stride, for a step of the periodic pattern
        bool predicted = false;
        bool may_fail = false;

        // False if the next message is only inferred from the absence of an update, as are the later messages of an
        // open run and all messages of a periodic pattern.
        bool is_next_announced() const { return !predicted && ((taken == 0 && !may_fail) || length != 0); }
    };

    // The last `count` messages consumed on `match_key` belong to later runs, because the update that ended their run
    // arrived after them. The caller must consume them again, in order, before any newer message with that key.
    struct Excess {
        MatchKey match_key;
        std::uint64_t count;
    };
    bool has_excess() const { return !excesses_.empty(); }
    std::vector<Excess> take_excesses() { return std::exchange(excesses_, {}); }

    void add_node(const std::string& description);
    void apply(const SignatureUpdate& update) {
        if (update.kind == SignatureUpdate::Kind::run) {
            open_run(update);
        } else {
            apply_other(update);
        }
    }

    // Returns the run of the next message on `match_key` according to the updates applied so far, ignoring the periodic
    // pattern. Null if there is none.
    Run* find_explicit_run(MatchKey match_key) {
        if (!backlog_.empty()) [[unlikely]] {
            if (Run* oldest = find_oldest_in_backlog(match_key)) return oldest;
        }
        Run& run = open_runs_[match_key.slot()];
        return run.match_key == match_key ? &run : nullptr;
    }

    // Returns the run of a matched message. Call after all available updates have been applied.
    Run* next(MatchKey match_key) {
        Run* run = find_explicit_run(match_key);
        return run != nullptr || !pattern_.is_active() ? run : skip_to(match_key);
    }

    // Consumes one message of `run`, which find_explicit_run() or next() returned.
    void take(Run& run) {
        if (&run == &pattern_.next()) return pattern_.advance();
        if (++run.taken == run.length) drop_oldest(run.match_key);
    }

    // Fast path. If the next expected message on `match_key` has `node_key` and `bytes`, consumes it and returns true.
    // Otherwise returns false with no side effect, and the caller must use next() and take().
    bool try_consume(MatchKey match_key, std::uint64_t node_key, std::uint64_t bytes) {
        if (!backlog_.empty()) [[unlikely]]
            return false;
        if (Run& run = open_runs_[match_key.slot()]; run.match_key == match_key) [[likely]] {
            if (run.node_key != node_key || run.bytes != bytes) return false;
            ++run.taken;
            return true;
        }
        const Run& step = pattern_.next();
        if (step.match_key != match_key || step.node_key != node_key || step.bytes != bytes) return false;
        pattern_.advance();
        return true;
    }

    // Returns every run of `match_key` that may have messages left, oldest first, or nothing if they exceed
    // `max_count`.
    std::optional<std::vector<const Run*>> outstanding(MatchKey match_key, std::size_t max_count) const;

    // Counts the messages on `communicator`, with `tag` if given, that were sent but not consumed. Returns nothing
    // while a matching run is open.
    std::optional<std::uint64_t> count_unconsumed(std::uint64_t communicator, std::optional<int> tag) const;

    // Calls `visit(match_key, count)` for the unconsumed messages of closed runs.
    template <class Visit>
    void for_each_unconsumed(Visit visit) const {
        for (const auto& [match_key, runs] : backlog_) {
            std::uint64_t count = 0;
            for (const Run& run : runs) count += run.length - run.taken;
            visit(match_key, count);
        }
    }

    // An upper bound on the bytes of any future message on `communicator` and `tag`, until the next update.
    std::uint64_t longest(std::uint64_t communicator, std::optional<int> tag) const;

    // Call when messages that bypassed the layer have desynchronized the decoder. It then never returns a run again.
    void abandon();
    bool abandoned() const { return abandoned_; }

private:
    struct MatchKeyHash {
        std::size_t operator()(MatchKey match_key) const { return match_key.communicator + match_key.tag; }
    };

    void open_run(const SignatureUpdate& update) {
        Run& run = open_runs_[update.match_key.slot()];
        if (run.taken != update.ended_after) move_to_backlog(run, update.ended_after);
        if (!abandoned_) fill(run, update);
    }
    void fill(Run& run, const SignatureUpdate& update) {
        const SignatureNodePtr& unit = nodes_[update.unit];
        if (run.signature.unit != unit) run.signature.unit = unit;
        run.signature.count = update.count;
        run.match_key = update.match_key;
        run.node_key = unit->key();
        run.bytes = run.signature.bytes();
        run.taken = 0;
        run.may_fail = update.may_fail;
    }
    void apply_other(const SignatureUpdate& update);
    // Stores the unconsumed part of `run`, which had `length` messages in all.
    void move_to_backlog(Run run, std::uint64_t length);
    void move_steps_to_backlog(std::uint64_t count, bool predicted);
    void rewind_pattern();
    Run* skip_to(MatchKey match_key);
    Run* find_oldest_in_backlog(MatchKey match_key);
    void drop_oldest(MatchKey match_key);

    std::array<Run, MatchKey::slots> open_runs_;
    PeriodicPattern<Run> pattern_;
    std::vector<Run> steps_;  // of a periodic pattern whose last step has not arrived
    std::pmr::unsynchronized_pool_resource pool_;
    // Closed runs whose messages have not all been received.
    std::pmr::unordered_map<MatchKey, std::pmr::list<Run>, MatchKeyHash> backlog_{&pool_};
    std::uint64_t max_backlog_bytes_ = 0;
    std::vector<SignatureNodePtr> nodes_;
    std::vector<Excess> excesses_;
    bool abandoned_ = false;
};

}  // namespace mpisafe
