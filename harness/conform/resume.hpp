// Reuses the rows of an interrupted run, for --resume.
#pragma once

#include "harness/conform/result_writers.hpp"

namespace mpisafe {

// A hash of the library, the launch command, the case programs, and the layer or checker.
std::string compute_fingerprint(const RunConfiguration& configuration);

class PreviousRun {
public:
    PreviousRun() = default;
    // A missing file is a run without rows. Throws UserError for a malformed file.
    PreviousRun(const std::filesystem::path& file, const RunMetadata& metadata);

    // The stored row, before known failures are applied. Empty if the case must be run.
    std::optional<Row> find_row(const RunConfiguration& configuration, const CaseInfo& entry) const;

private:
    std::map<std::pair<RunConfiguration, std::string>, Row> rows_;
};

}  // namespace mpisafe
