// Formats the rows for a terminal.
#pragma once

#include "harness/conform/classify.hpp"

namespace mpisafe {

// All details of `row`, on several lines.
std::string explain_row(const Row& row);

// "2 x pass, 1 x violation"
std::string format_flaky_counts(const Row& row);

// The failures, or every row of a small run, then the outcomes by family, and the score of each mode.
std::string summarize_rows(const std::vector<Row>& rows);

}  // namespace mpisafe
