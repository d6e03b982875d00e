// Queries the job and the loaded libraries.
#pragma once

#include <string>

#include "bench/core/launch_info.hpp"

namespace mpisafe::bench {

// The path of the shared object that defines `symbol`, or an empty string.
std::string find_defining_library(const std::string& symbol);

// The shared object that defines `function` (MPI_x), unless it also defines PMPI_x. Otherwise an empty string.
std::string find_wrapper_library(const std::string& function);

inline bool is_wrapped(const std::string& function) { return !find_wrapper_library(function).empty(); }

// Collective over MPI_COMM_WORLD. Communicates through MPI_x if `wrapped`, else through PMPI_x.
LaunchInfo query_launch_info(bool wrapped);

}  // namespace mpisafe::bench
