// `mpisafe report`, which `all` and `paper` also run as their last step.
#pragma once

#include <filesystem>
#include <vector>

namespace mpisafe {

struct ReportOptions {
    std::vector<std::filesystem::path> directories;
    std::filesystem::path output_directory;  // the first directory if empty
};

// Runs the plots package. Returns the exit status; throws UserError.
int write_report_page(const ReportOptions& options);

}  // namespace mpisafe
