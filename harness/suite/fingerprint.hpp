#pragma once

#include "harness/config/checker.hpp"

namespace mpisafe {

// Decides whether --resume may reuse a result. Hashes the library's version, the launch command of `job` under
// `checker` (may be null), the content of `built_files` in mpi.directory, and `extra_text`. Throws UserError.
std::string compute_launch_fingerprint(const Mpi& mpi, Job job, const Checker* checker,
                                       const std::vector<std::string>& built_files, const std::string& extra_text);

}  // namespace mpisafe
