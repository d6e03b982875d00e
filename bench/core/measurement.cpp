#include "bench/core/measurement.hpp"

#include <algorithm>
#include <cmath>

namespace mpisafe::bench {
namespace {

// For one variant in one round: long compared with the barrier before it, short compared with drift and timer ticks.
constexpr double target_seconds = 250e-6;

}  // namespace

Measurement::Measurement(WorkloadRunner& runner, std::size_t index, const Sampling& sampling)
    : runner_(runner),
      index_(index),
      workload_(runner.prepare(index)),
      step_count_(workload_.step_multiple),
      orders_(list_variant_orders(workload_.has_safe_variant)),
      rule_{sampling.precision_percent, 30, sampling.seconds, 3 * sampling.seconds},
      rounds_(rule_) {
    calibrate_step_count();
}

void Measurement::calibrate_step_count() {
    const int multiple = workload_.step_multiple;
    for (;;) {
        // The minimum, so that one preemption cannot make the rounds short.
        const double seconds = std::ranges::min(runner_.time_variants(orders_.front(), step_count_));
        if (seconds >= target_seconds * 0.8) return;
        const double factor = std::min(target_seconds / seconds, 10.0);
        step_count_ = static_cast<int>(std::ceil(factor * step_count_ / multiple)) * multiple;
    }
}

double Measurement::run_cycle() {
    // A fixed sequence could alias with periodic behavior of the library, such as a ring of buffers.
    std::ranges::shuffle(orders_, random_engine_);
    std::vector<Variant> sequence;
    for (const auto& order : orders_) sequence.insert(sequence.end(), order.begin(), order.end());

    const std::vector<double> seconds = runner_.time_variants(sequence, step_count_);
    const Variant reported = workload_.has_safe_variant ? Variant::safe : Variant::plain;
    double reported_seconds = 0;
    for (std::size_t i = 0; i < sequence.size(); ++i) {
        rounds_.add_sample(sequence[i], seconds[i], seconds[i]);
        if (sequence[i] == reported) reported_seconds += seconds[i];
    }
    return reported_seconds;
}

void Measurement::run_remaining_cycles() {
    while (!rounds_.should_stop()) run_cycle();
}

bool Measurement::validate() {
    const ValidationResult result = runner_.validate();
    if (result.cores_shared) rounds_.mark_cores_shared();
    return result.payloads_valid;
}

}  // namespace mpisafe::bench
