// Finds a user's program, and the MPI that it was built with.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "harness/launch/mpi.hpp"

namespace mpisafe {

// Every executable of that name on PATH, in order.
std::vector<std::filesystem::path> find_all_on_path(const std::string& name);

// Searches as mpirun does: PATH, then the working directory.
std::optional<std::filesystem::path> try_find_program(const std::string& name);

// As try_find_program(), but throws UserError if there is no such executable.
std::filesystem::path find_program(const std::string& name);

// In order of preference: the MPI that the program links, directly or through its libraries; `requested`; the MPI whose
// launcher started this process; the only MPI; the MPI of the programs or the mpi4py that `command` references. Throws
// UserError if the result is ambiguous, or if these sources conflict.
const Mpi& choose_mpi(const Command& command, const std::string& requested);

}  // namespace mpisafe
