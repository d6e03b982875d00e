// The --report and --junit files of `run` and `summary`.
#pragma once

#include <filesystem>

namespace mpisafe {

struct RunSummary;

struct RunReports {
    std::filesystem::path json;  // each is empty unless requested
    std::filesystem::path junit;

    // Call before the job, which may be long. Throws UserError if a file is not writable.
    void prepare() const;
    // Prints the summary on standard error, writes the files and gives the exit status. A file that cannot be written
    // turns status 0 into `user_error_status`, and leaves any other status alone.
    int publish(const RunSummary& summary) const;
};

}  // namespace mpisafe
