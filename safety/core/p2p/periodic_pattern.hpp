// Models the messages of a program's loop: a short repeating sequence of steps, each with a fixed tag stride.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "safety/core/p2p/match_key.hpp"

namespace mpisafe {

inline constexpr std::size_t max_period = 8;

// `Step` has the members `match_key` and `stride`. While the pattern is off, next() has a key that no message has.
template <class Step>
class PeriodicPattern {
public:
    bool is_active() const { return period_ != 0; }
    std::span<const Step> steps() const { return {steps_.data(), period_}; }
    std::uint64_t get_message_count() const { return message_count_; }

    Step& next() { return steps_[position_]; }
    void advance() {
        next().match_key.tag += next().stride;
        position_ = position_ + 1 == period_ ? 0 : position_ + 1;
        ++message_count_;
    }
    void rewind() {
        position_ = (position_ == 0 ? period_ : position_) - 1;
        next().match_key.tag -= next().stride;
        --message_count_;
    }

    void start(std::span<const Step> steps) {
        std::ranges::copy(steps, steps_.begin());
        period_ = steps.size();
    }
    void stop() { *this = {}; }

    // Returns the number of messages before the next message with `match_key`, or nothing if the pattern never reaches
    // it.
    std::optional<std::uint64_t> get_distance_to(MatchKey match_key) const {
        std::optional<std::uint64_t> nearest;
        for (std::size_t ahead = 0; ahead < period_; ++ahead) {
            const Step& step = steps_[(position_ + ahead) % period_];
            const std::int64_t gap = match_key.tag - step.match_key.tag;
            const std::int64_t period_count = step.stride == 0 ? 0 : gap / step.stride;
            if (step.match_key.communicator != match_key.communicator || period_count < 0 ||
                period_count * step.stride != gap)
                continue;
            nearest = std::min(nearest.value_or(UINT64_MAX), period_count * period_ + ahead);
        }
        return nearest;
    }

private:
    std::size_t position_ = 0;
    std::size_t period_ = 0;
    std::uint64_t message_count_ = 0;
    std::array<Step, max_period> steps_{};
};

}  // namespace mpisafe
