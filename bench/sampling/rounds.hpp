// The samples of one benchmark, and the rule that ends sampling. A round times each variant once, back to back, so that
// drift cancels in their ratio.
#pragma once

#include <array>
#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "bench/sampling/statistics.hpp"

namespace mpisafe::bench {

// `safe` is the code under test: the layer, a typed method or an external checker. `plain` and `control` both run its
// baseline.
enum class Variant { plain, safe, control };

// Every permutation of the variants. A cycle is one round in each.
std::vector<std::vector<Variant>> list_variant_orders(bool has_safe_variant);

// The user's --precision and --time-limit.
struct Sampling {
    double precision_percent = 1.5;
    double seconds = 0.5;
};

// Sampling, adapted to one kind of benchmark.
struct StoppingRule {
    double precision_percent = 0;     // target for each ratio: the half-width of its interval, over its median
    std::size_t min_round_count = 0;  // with fewer rounds, an interval may be narrow by chance
    double max_seconds = 0;
    double max_seconds_below_min_rounds = 0;
};

// A control ratio further than this from 1 is flagged "control-drifted".
inline constexpr double max_control_drift = 0.02;

class Rounds {
public:
    explicit Rounds(const StoppingRule& rule) : rule_(rule) {}

    // `elapsed_seconds` counts toward the time limit.
    void add_sample(Variant variant, double seconds, double elapsed_seconds);
    void mark_cores_shared() { cores_shared_ = true; }

    // Whether the intervals are narrow enough, or the time limit has passed. Call only after a complete round.
    bool should_stop();

    [[nodiscard]] bool has_safe_variant() const { return !get_samples(Variant::safe).empty(); }
    [[nodiscard]] const std::vector<double>& get_samples(Variant variant) const {
        return samples_.at(static_cast<std::size_t>(variant));
    }
    [[nodiscard]] Estimate estimate_microseconds(Variant variant, std::int64_t messages_per_round = 1) const;
    [[nodiscard]] Estimate estimate_ratio_to_plain(Variant variant) const;

    // Adds the estimates, flags and samples to a row of bench.json (results/bench.schema.json).
    void add_to_row(nlohmann::ordered_json& row, std::int64_t messages_per_round = 1) const;

private:
    [[nodiscard]] bool is_precise() const;

    StoppingRule rule_;
    std::array<std::vector<double>, 3> samples_;
    double elapsed_seconds_ = 0;
    std::size_t next_check_round_ = 0;
    bool cores_shared_ = false;
};

}  // namespace mpisafe::bench
