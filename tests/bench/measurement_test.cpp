#include "bench/core/measurement.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>
#include <set>

#include "bench/core/registry.hpp"

namespace mpisafe::bench {
namespace {

std::vector<double> make_descending_values(int last) {
    std::vector<double> values(last);
    std::iota(values.rbegin(), values.rend(), 1.0);
    return values;
}

TEST(Statistics, MedianIntervalMatchesSignTest) {
    // {n, the rank of the lower limit}: the largest r with P(Binomial(n, 1/2) < r) <= 2.5%.
    for (const auto& [count, low] : std::map<int, int>{{6, 1}, {9, 2}, {31, 10}, {100, 40}, {10000, 4902}}) {
        const Estimate estimate = estimate_median(make_descending_values(count));
        EXPECT_EQ(estimate.median, (count + 1) / 2.0);
        EXPECT_EQ(estimate.low, low);
        EXPECT_EQ(estimate.high, count + 1 - low);
    }
}

TEST(Statistics, TooFewSamplesGiveRangeOrThrow) {
    EXPECT_EQ(estimate_median({7}).high, 7);
    EXPECT_EQ(estimate_median({3, 1, 2}).low, 1);
    EXPECT_THROW(estimate_median({}), std::invalid_argument);
}

// A simulated machine on which a step takes a microsecond, times a factor that changes between calls.
class SimulatedRanks : public WorkloadRunner {
public:
    WorkloadInfo info{.has_safe_variant = true, .messages_per_step = 2, .step_multiple = 3};
    double safe_cost = 1.25;
    double jitter = 0;
    std::vector<Variant> last_order;
    int last_step_count = 0;

    WorkloadInfo prepare(std::size_t /*index*/) override { return info; }
    ValidationResult validate() override { return {}; }

    std::vector<double> time_variants(std::span<const Variant> order, int step_count) override {
        last_order.assign(order.begin(), order.end());
        last_step_count = step_count;
        const double drift = draw_uniform(1, 2);
        std::vector<double> seconds;
        for (const Variant variant : order) {
            seconds.push_back(1e-6 * step_count * drift * draw_uniform(1, 1 + jitter) *
                              (variant == Variant::safe ? safe_cost : 1));
        }
        return seconds;
    }

private:
    double draw_uniform(double low, double high) { return std::uniform_real_distribution(low, high)(random_); }
    std::mt19937 random_{1};
};

TEST(Measurement, PairingCancelsDrift) {
    SimulatedRanks ranks;
    Measurement measurement(ranks, 0);
    measurement.run_remaining_cycles();
    EXPECT_DOUBLE_EQ(measurement.get_rounds().estimate_ratio_to_plain(Variant::safe).low, 1.25);
    EXPECT_DOUBLE_EQ(measurement.get_rounds().estimate_ratio_to_plain(Variant::safe).high, 1.25);
    EXPECT_DOUBLE_EQ(measurement.get_rounds().estimate_ratio_to_plain(Variant::control).median, 1);
    EXPECT_NEAR(
        measurement.get_rounds().estimate_microseconds(Variant::plain, measurement.get_messages_per_round()).median,
        0.75, 0.25);
    EXPECT_EQ(ranks.last_step_count % 3, 0);
}

TEST(Measurement, CycleContainsEveryVariantOrderOnce) {
    SimulatedRanks ranks;
    Measurement(ranks, 0).run_cycle();
    std::set<std::vector<Variant>> orders;
    for (auto round = ranks.last_order.begin(); round != ranks.last_order.end(); round += 3) {
        EXPECT_EQ(std::set(round, round + 3).size(), 3);
        orders.emplace(round, round + 3);
    }
    EXPECT_EQ(orders.size(), 6);
}

Rounds measure_with_jitter(double jitter, const Sampling& sampling) {
    SimulatedRanks ranks;
    ranks.jitter = jitter;
    Measurement measurement(ranks, 0, sampling);
    measurement.run_remaining_cycles();
    return measurement.get_rounds();
}

nlohmann::ordered_json make_row(const Rounds& rounds) {
    auto row = nlohmann::ordered_json::object();
    rounds.add_to_row(row);
    return row;
}

TEST(Measurement, SamplingContinuesUntilIntervalIsNarrow) {
    EXPECT_EQ(measure_with_jitter(0, {}).get_samples(Variant::plain).size(), 30);
    const Rounds rounds = measure_with_jitter(0.3, {.precision_percent = 0.5, .seconds = 100});
    const Estimate ratio = rounds.estimate_ratio_to_plain(Variant::safe);
    EXPECT_NEAR((ratio.high - ratio.low) / 2 / ratio.median, 0.004, 0.001);
    EXPECT_FALSE(make_row(rounds).contains("flags"));
}

TEST(Measurement, TimeLimitStopsSamplingAndFlagsRow) {
    const Rounds rounds = measure_with_jitter(0.3, {.precision_percent = 0.01, .seconds = 1});
    double seconds = 0;
    for (const Variant variant : {Variant::plain, Variant::safe, Variant::control})
        seconds += std::reduce(rounds.get_samples(variant).begin(), rounds.get_samples(variant).end());
    EXPECT_NEAR(seconds, 1.01, 0.01);
    EXPECT_EQ(make_row(rounds)["flags"].dump(), R"(["imprecise"])");
}

TEST(Rounds, RowHasPercentilesAndFlags) {
    Rounds rounds({.precision_percent = 1});
    for (const double microseconds : make_descending_values(200)) {
        rounds.add_sample(Variant::plain, microseconds / 1e6, 0);
        rounds.add_sample(Variant::control, 1.03 * microseconds / 1e6, 0);
    }
    rounds.mark_cores_shared();
    auto row = make_row(rounds);
    EXPECT_EQ(row["plain_us"].dump(), R"({"median":100.5,"low":86.0,"high":115.0,"p95":190.0,"p99":198.0})");
    EXPECT_EQ(row["flags"].dump(), R"(["control-drifted","cores-shared"])");
    EXPECT_EQ(row["round_ns"]["control"][0], 206000);
}

TEST(Measurement, WithoutLayerSafeVariantIsNotRun) {
    SimulatedRanks ranks;
    ranks.info.has_safe_variant = false;
    Measurement measurement(ranks, 0);
    measurement.run_remaining_cycles();
    EXPECT_FALSE(measurement.get_rounds().has_safe_variant());
    EXPECT_EQ(std::ranges::count(ranks.last_order, Variant::safe), 0);
}

TEST(Registry, BenchmarksAreListedByOrderWithTagsAtTheirSizes) {
    register_benchmarks(2, {{.id = "b", .family = "f", .operation = "b", .sizes = {0}, .has_fixed_sizes = true}});
    register_benchmarks(1, {{.id = "a",
                             .family = "f",
                             .operation = "a",
                             .sizes = {8, 64},
                             .element_bytes = 24,
                             .tags = {{tags::tcp}, {tags::quick, {64}}}}});
    const auto benchmarks = list_benchmarks(2, {});
    ASSERT_EQ(benchmarks.size(), 3);
    EXPECT_EQ(benchmarks[0].get_tags(), (std::set<std::string>{"tcp"}));
    EXPECT_EQ(benchmarks[1].get_tags(), (std::set<std::string>{"quick", "tcp"}));
    EXPECT_EQ(benchmarks[1].get_payload_bytes(), 72);
    const auto resized = list_benchmarks(2, {16});
    ASSERT_EQ(resized.size(), 2);
    EXPECT_EQ(resized[0].get_id(), "a/bytes:16");
    EXPECT_EQ(resized[1].get_id(), "b/bytes:0");
}

}  // namespace
}  // namespace mpisafe::bench
