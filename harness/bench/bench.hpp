#pragma once

#include "harness/suite/suite_options.hpp"

namespace mpisafe {

// The valid range of --precision and --time-limit, and of the same keys in a sweep file.
inline constexpr double least_sampling_value = 0.001;
inline constexpr double widest_precision = 100;
inline constexpr double longest_time_limit = 3600;

struct BenchOptions {
    std::filesystem::path sweep_file{};
    std::vector<std::filesystem::path> checker_files{};
    std::optional<double> precision_percent{};
    std::optional<double> time_limit{};  // seconds for one benchmark
    bool resume = false;
    bool osu = false;  // print tables as the OSU micro-benchmarks do, in place of the summary
};

// The ids that `run_benchmarks` would measure. Throws UserError.
std::vector<std::string> planned_benchmarks(const SuiteOptions& suite);

// `mpisafe bench`. Returns the exit status; throws UserError.
int run_benchmarks(const SuiteOptions& suite, const BenchOptions& options = {});

}  // namespace mpisafe
