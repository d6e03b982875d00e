#include "bench/sampling/rounds.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace mpisafe::bench {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t min_rounds_for_interval = 6;  // with fewer, no 95% interval exists

double round_to_digits(double value, int digits) {
    if (!(value > 0)) return value;
    const double scale = std::pow(10.0, std::max(digits - 1 - std::floor(std::log10(value)), 0.0));
    return std::round(value * scale) / scale;
}

Json make_estimate_json(const Estimate& estimate) {
    return {{"median", round_to_digits(estimate.median, 6)},
            {"low", round_to_digits(estimate.low, 6)},
            {"high", round_to_digits(estimate.high, 6)}};
}

Json to_nanoseconds(const std::vector<double>& samples) {
    Json list = Json::array();
    for (const double seconds : samples) {
        const double time = seconds * 1e9;
        list.push_back(time < 100 ? Json(round_to_digits(time, 3)) : Json(std::llround(time)));
    }
    return list;
}

}  // namespace

std::vector<std::vector<Variant>> list_variant_orders(bool has_safe_variant) {
    std::vector order{Variant::plain, Variant::safe, Variant::control};
    if (!has_safe_variant) std::erase(order, Variant::safe);
    std::vector<std::vector<Variant>> orders;
    do {
        orders.push_back(order);
    } while (std::ranges::next_permutation(order).found);
    return orders;
}

void Rounds::add_sample(Variant variant, double seconds, double elapsed_seconds) {
    samples_.at(static_cast<std::size_t>(variant)).push_back(seconds);
    elapsed_seconds_ += elapsed_seconds;
}

bool Rounds::is_precise() const {
    return std::ranges::all_of(std::array{Variant::safe, Variant::control}, [&](Variant variant) {
        if (get_samples(variant).empty()) return true;
        const Estimate ratio = estimate_ratio_to_plain(variant);
        return 100 * (ratio.high - ratio.low) / 2 <= rule_.precision_percent * ratio.median;
    });
}

bool Rounds::should_stop() {
    const std::size_t round_count = get_samples(Variant::plain).size();
    if (round_count < min_rounds_for_interval) return false;
    if (round_count < rule_.min_round_count) return elapsed_seconds_ >= rule_.max_seconds_below_min_rounds;
    if (elapsed_seconds_ >= rule_.max_seconds) return true;
    if (round_count < next_check_round_) return false;
    if (is_precise()) return true;
    next_check_round_ = round_count + round_count / 8;  // each check sorts the samples
    return false;
}

Estimate Rounds::estimate_microseconds(Variant variant, std::int64_t messages_per_round) const {
    std::vector<double> times = get_samples(variant);
    for (double& time : times) time *= 1e6 / static_cast<double>(messages_per_round);
    return estimate_median(std::move(times));
}

Estimate Rounds::estimate_ratio_to_plain(Variant variant) const {
    return estimate_paired_ratio(get_samples(variant), get_samples(Variant::plain));
}

void Rounds::add_to_row(Json& row, std::int64_t messages_per_round) const {
    const auto describe_times = [&](Variant variant) {
        Json estimate = make_estimate_json(estimate_microseconds(variant, messages_per_round));
        for (const auto& [key, percent] : {std::pair{"p95", 95}, {"p99", 99}}) {
            const double round_us = compute_percentile(get_samples(variant), percent) * 1e6;
            estimate[key] = round_to_digits(round_us / static_cast<double>(messages_per_round), 6);
        }
        return estimate;
    };
    const Estimate control = estimate_ratio_to_plain(Variant::control);
    row["plain_us"] = describe_times(Variant::plain);
    row["control"] = make_estimate_json(control);
    Json round_ns{{"plain", to_nanoseconds(get_samples(Variant::plain))},
                  {"control", to_nanoseconds(get_samples(Variant::control))}};
    if (has_safe_variant()) {
        row["safe_us"] = describe_times(Variant::safe);
        row["ratio"] = make_estimate_json(estimate_ratio_to_plain(Variant::safe));
        round_ns["safe"] = to_nanoseconds(get_samples(Variant::safe));
    }
    if (std::abs(control.median - 1) > max_control_drift) row["flags"].push_back("control-drifted");
    if (cores_shared_ || row.value("oversubscribed", false)) row["flags"].push_back("cores-shared");
    if (!is_precise()) row["flags"].push_back("imprecise");
    row["messages_per_round"] = messages_per_round;
    row["round_ns"] = std::move(round_ns);
}

}  // namespace mpisafe::bench
