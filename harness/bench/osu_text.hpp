// Benchmark rows in the layout of the OSU micro-benchmarks.
#pragma once

#include <string>

#include "harness/support/json.hpp"

namespace mpisafe {

// A table by size for each series and variant. Group benchmarks have no message size, and are left out.
std::string format_osu_text(const Json& rows);

}  // namespace mpisafe
