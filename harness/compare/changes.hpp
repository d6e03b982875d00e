// Decides what changed between two rows of the same case or benchmark.
#pragma once

#include <string>
#include <vector>

#include "harness/support/json.hpp"

namespace mpisafe {

enum class Trend { regression, improvement, change };

struct Change {
    Trend trend;
    std::string text;
};

struct Tolerance {
    double percent = 10;  // confidence intervals come from one launch, and omit the variance between launches
    bool counts_plain_times = false;
};

std::vector<Change> find_outcome_changes(const Json& old_row, const Json& new_row);
std::vector<Change> find_timing_changes(const Json& old_row, const Json& new_row, const Tolerance& tolerance);

}  // namespace mpisafe
