// Finds the programs and Python modules that a command may load, when it links no MPI itself.
#pragma once

#include <filesystem>
#include <set>

#include "harness/launch/process.hpp"

namespace mpisafe {

// The executables named in `command`, or in the scripts among its arguments.
std::set<std::filesystem::path> find_referenced_programs(const Command& command);

// mpi4py's extension module for each Python interpreter in `programs` that has it.
std::set<std::filesystem::path> find_mpi4py_modules(const std::set<std::filesystem::path>& programs);

}  // namespace mpisafe
