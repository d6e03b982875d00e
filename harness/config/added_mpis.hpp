// The libraries from `mpisafe add`. Each is a JSON file in the build directory, which cmake/MpiDiscovery.cmake reads.
#pragma once

#include <filesystem>
#include <map>

#include "harness/config/mpi_definition.hpp"

namespace mpisafe {

// Throws UserError in an installed tree.
std::filesystem::path get_build_directory();

// Throws UserError if `name` is not a valid library name.
std::filesystem::path get_definition_path(const std::string& name);

// The content of that file. Throws UserError for a missing prefix, compiler or launcher.
std::string serialize_definition(const MpiDefinition& library, bool bench);

// Runs CMake on the build directory.
ProcessResult run_cmake();

// Writes `files` and runs CMake. If CMake fails, restores the previous files and throws UserError.
void store_and_configure(const std::map<std::filesystem::path, std::string>& files);

}  // namespace mpisafe
