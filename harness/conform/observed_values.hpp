// The values that a case records besides its outcome: the exit status, error classes and process failure notifications.
#pragma once

#include "harness/conform/batch_launch.hpp"

namespace mpisafe {

// The `observed` object of results/conformance.schema.json, or an empty string if there are no values.
std::string format_observed_values(const CaseInfo& entry, const Observation& observation);

}  // namespace mpisafe
