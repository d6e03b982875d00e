// Benchmark rows as text.
#pragma once

#include <set>
#include <string>

#include "harness/support/json.hpp"

namespace mpisafe {

// bench.json. Each row takes one line, since a line for each sample would double the file.
std::string format_bench_json(const Json& header, const Json& rows);

// bench.csv: every row without its samples.
std::string format_bench_csv(const Json& rows);

// The launch that a row came from, as text.
std::string format_launch_title(const Json& row);

// For the terminal: every row of a small run, the headline rows of a large one, and a count of the noise flags.
std::string format_bench_summary(const Json& rows, const std::set<std::string>& headline_ids);

}  // namespace mpisafe
