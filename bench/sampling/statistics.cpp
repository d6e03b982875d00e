#include "bench/sampling/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <stdexcept>

namespace mpisafe::bench {
namespace {

// The number of samples excluded at each end: the largest k with P(Binomial(n, 1/2) <= k) <= 2.5%.
std::size_t count_samples_outside_interval(std::size_t count) {
    const auto n = static_cast<double>(count);
    double log_term = -n * std::log(2.0);  // in logarithms, since 2^-n underflows
    double tail = std::exp(log_term);
    for (std::size_t k = 0;; ++k) {
        log_term += std::log((n - static_cast<double>(k)) / static_cast<double>(k + 1));
        tail += std::exp(log_term);
        if (tail > 0.025) return k;
    }
}

}  // namespace

Estimate estimate_median(std::vector<double> samples) {
    if (samples.empty()) throw std::invalid_argument("a median needs at least one sample");
    std::ranges::sort(samples);
    const std::size_t count = samples.size();
    const std::size_t outside = count_samples_outside_interval(count);
    return {(samples[(count - 1) / 2] + samples[count / 2]) / 2, samples[outside], samples[count - 1 - outside]};
}

double compute_percentile(std::vector<double> samples, int percent) {
    if (samples.empty()) throw std::invalid_argument("a percentile needs at least one sample");
    const auto position = samples.begin() + std::max<std::ptrdiff_t>((std::ssize(samples) * percent + 99) / 100 - 1, 0);
    std::ranges::nth_element(samples, position);
    return *position;
}

Estimate estimate_paired_ratio(std::span<const double> numerators, std::span<const double> denominators) {
    if (numerators.size() != denominators.size()) throw std::invalid_argument("paired samples differ in count");
    std::vector<double> ratios(numerators.size());
    std::ranges::transform(numerators, denominators, ratios.begin(), std::divides{});
    return estimate_median(std::move(ratios));
}

}  // namespace mpisafe::bench
