// Pairs the rows of two runs, and prints what changed.
#pragma once

#include <filesystem>
#include <string>

#include "harness/compare/changes.hpp"

namespace mpisafe {

struct CompareOptions {
    std::filesystem::path old_results;
    std::filesystem::path new_results;
    Tolerance tolerance;
    std::string old_mpi;  // if set, only this library of that run
    std::string new_mpi;
};

// Returns 1 if there is a regression, and otherwise 0. Throws UserError.
int compare_results(const CompareOptions& options);

}  // namespace mpisafe
