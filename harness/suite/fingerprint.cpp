#include "harness/suite/fingerprint.hpp"

#include <fmt/core.h>

#include "harness/support/files.hpp"

namespace mpisafe {

std::string compute_launch_fingerprint(const Mpi& mpi, Job job, const Checker* checker,
                                       const std::vector<std::string>& built_files, const std::string& extra_text) {
    if (checker != nullptr) checker->apply_to(job);
    std::string text = mpi.version + extra_text + format_command_line(mpi, job);
    for (const std::string& file : built_files) text += read_file(mpi.get_built_file(file));
    return fmt::format("{:016x}", std::hash<std::string>{}(text));
}

}  // namespace mpisafe
