// The Boolean fields of a --list line. The case program writes them from a Case, and the harness reads them into a
// CaseInfo, which has members of the same names.
#pragma once

#include <array>
#include <utility>

namespace mpisafe {

template <class Case>
inline constexpr auto case_flags = std::to_array<std::pair<const char*, bool Case::*>>({
    {"quick", &Case::quick},
    {"contained", &Case::is_recoverable},
    {"harmless", &Case::is_portability_only},
    {"fatal-errors", &Case::fatal_errors},
    {"ends-job", &Case::ends_job},
    {"fault-tolerant", &Case::fault_tolerant},
    {"leaks", &Case::leaks},
    {"must-warn", &Case::must_warn},
    {"strict", &Case::strict},
});

}  // namespace mpisafe
