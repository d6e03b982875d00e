// How the time of each group operation grows with the number of members.
#pragma once

#include <string>

#include "harness/support/json.hpp"

namespace mpisafe {

// The "growth" of results/bench.schema.json.
Json fit_complexity_exponents(const Json& rows);

// For the terminal: each series at its largest size; if there are many series, only those of shuffled groups.
std::string format_complexity_summary(const Json& rows);

}  // namespace mpisafe
