#include "harness/compare/changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace mpisafe {
namespace {

bool is_success(const std::string& outcome) { return outcome == "pass" || outcome == "detected"; }

bool is_failure(const std::string& outcome) {
    return outcome == "violation" || outcome == "false-alarm" || outcome == "launch-failed";
}

struct Estimate {
    explicit Estimate(const Json& stored)
        : median(stored.at("median")), low(stored.at("low")), high(stored.at("high")) {}

    bool is_significantly_above(const Estimate& other, const Tolerance& tolerance) const {
        return low > other.high * (1 + tolerance.percent / 100);
    }

    std::string to_string(std::string_view unit) const {
        return fmt::format("{:.4g}{} [{:.4g}, {:.4g}]", median, unit, low, high);
    }

    double median;
    double low;
    double high;
};

bool is_flagged(const Json& row, const char* flag) {
    const auto flags = row.value("flags", std::vector<std::string>{});
    return std::ranges::count(flags, flag) > 0;
}

// The control (plain against plain) should be 1. Noise that moved it may have moved the ratio as far.
double get_control_drift_percent(const Json& row) {
    return is_flagged(row, "control-drifted") ? 100 * std::abs(Estimate(row.at("control")).median - 1) : 0;
}

// Ranks on closer cores make plain MPI faster, which raises the ratio although the overhead is unchanged.
bool baseline_explains_ratio(const Json& old_row, const Json& new_row, const Tolerance& tolerance) {
    const auto ratio = [](const Json& row) { return Estimate(row.at("ratio")).median; };
    const auto plain = [](const Json& row) { return Estimate(row.at("plain_us")); };
    const bool has_increased = ratio(new_row) > ratio(old_row);
    const Json& higher = has_increased ? new_row : old_row;
    const Json& lower = has_increased ? old_row : new_row;
    return plain(lower).is_significantly_above(plain(higher), tolerance) &&
           ratio(higher) * plain(higher).median < ratio(lower) * plain(lower).median;
}

}  // namespace

std::vector<Change> find_outcome_changes(const Json& old_row, const Json& new_row) {
    const std::string before = old_row.at("outcome");
    const std::string after = new_row.at("outcome");
    if (before == after) return {};
    // The behavior of an undetected erroneous program is undefined, so a change among silent, corrupted, hang and crash
    // is neither better nor worse.
    Trend trend = Trend::change;
    if (is_success(after) != is_success(before)) {
        trend = is_success(after) ? Trend::improvement : Trend::regression;
    } else if (is_failure(after) && !is_failure(before)) {
        trend = Trend::regression;
    }
    const auto has_flaky_outcome = [](const Json& row, const std::string& outcome) {
        return row.contains("flaky") && row["flaky"].contains(outcome);
    };
    if (has_flaky_outcome(old_row, after))
        return {{Trend::change, fmt::format("{} -> {} (it was flaky)", before, after)}};
    return {{trend, fmt::format("{} -> {}{}", before, after, has_flaky_outcome(new_row, before) ? " (flaky)" : "")}};
}

std::vector<Change> find_timing_changes(const Json& old_row, const Json& new_row,
                                        const Tolerance& requested_tolerance) {
    const bool oversubscribed = old_row.value("oversubscribed", false) || new_row.value("oversubscribed", false);
    const bool cores_shared =
        oversubscribed || is_flagged(old_row, "cores-shared") || is_flagged(new_row, "cores-shared");
    Tolerance tolerance = requested_tolerance;
    tolerance.percent += get_control_drift_percent(old_row) + get_control_drift_percent(new_row);
    std::vector<Change> changes;
    const auto compare_estimates = [&](const char* key, std::string_view label, std::string_view unit,
                                       bool affects_status) {
        const Estimate before(old_row.at(key));
        const Estimate after(new_row.at(key));
        const bool is_worse = after.is_significantly_above(before, tolerance);
        if (!is_worse && !before.is_significantly_above(after, tolerance)) return;
        const Trend trend = is_worse ? Trend::regression : Trend::improvement;
        changes.push_back({affects_status && !cores_shared ? trend : Trend::change,
                           fmt::format("{} {} -> {}{}", label, before.to_string(unit), after.to_string(unit),
                                       oversubscribed ? " (oversubscribed)"
                                       : cores_shared ? " (cores shared)"
                                                      : "")});
    };
    if (old_row.contains("ratio") && new_row.contains("ratio")) {
        compare_estimates("ratio", "safe/plain", "x", !baseline_explains_ratio(old_row, new_row, tolerance));
    }
    // The ratio is paired within one launch. A plain time can vary severalfold with rank placement.
    compare_estimates("plain_us", "plain time", " us", tolerance.counts_plain_times);
    return changes;
}

}  // namespace mpisafe
