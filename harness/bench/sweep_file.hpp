// A user's own plan: the [[sweep]] tables of a TOML file. docs/sweeps.md explains the keys.
#pragma once

#include <filesystem>
#include <functional>

#include "harness/bench/plan.hpp"

namespace mpisafe {

// For those of `mpis` that each table names. Throws UserError.
Plan read_sweeps(const std::filesystem::path& file, const std::vector<Mpi>& mpis,
                 const std::function<int(const Mpi&)>& group_ranks);

}  // namespace mpisafe
