// Medians with distribution-free confidence intervals.
#pragma once

#include <span>
#include <vector>

namespace mpisafe::bench {

struct Estimate {
    double median = 0;
    double low = 0;  // of the median's 95% confidence interval
    double high = 0;
};

// The interval is the sign test's: two order statistics. With fewer than six samples it is their range, and covers less
// than 95%.
Estimate estimate_median(std::vector<double> samples);

// Nearest-rank method: the smallest sample that `percent` percent of the samples do not exceed.
double compute_percentile(std::vector<double> samples, int percent);

Estimate estimate_paired_ratio(std::span<const double> numerators, std::span<const double> denominators);

}  // namespace mpisafe::bench
