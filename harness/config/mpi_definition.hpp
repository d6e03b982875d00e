// The input of `mpisafe add` for one library. docs/libraries.md explains the fields.
#pragma once

#include <filesystem>

#include "harness/launch/process.hpp"

namespace mpisafe {

struct MpiDefinition {
    std::string name;
    std::string prefix;
    std::string compiler;
    std::string launcher;
    Command launcher_arguments{};
    Variables environment{};
    std::vector<std::string> hosts{};
};

// Each [mpi.NAME] of a TOML file. Throws UserError.
std::vector<MpiDefinition> read_mpi_definitions(const std::filesystem::path& file);

}  // namespace mpisafe
