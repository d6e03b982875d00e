#pragma once

#include <filesystem>
#include <vector>

#include "safety/core/config/suppressions.hpp"

namespace mpisafe {

// Each [[suppress]] table of a TOML file. Throws UserError.
std::vector<Suppression> read_suppressions(const std::filesystem::path& file);

}  // namespace mpisafe
