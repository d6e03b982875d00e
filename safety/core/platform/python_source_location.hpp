// Gets a call's source location from the Python interpreter, because every return address there lies in mpi4py.
#pragma once

#include <optional>

#include "safety/core/platform/source_location.hpp"

namespace mpisafe {

// Returns the Python line that this thread is executing, or nothing if `return_address` is not in mpi4py.
std::optional<SourceLocation> get_python_source_location(const void* return_address);

}  // namespace mpisafe
