// Reads what the layer logged in MPISAFE_FINDINGS_DIR.
#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace mpisafe {

struct Finding {
    std::string severity;  // "error", "warning" or, with no text, "suppressed"
    std::string check;
    int rank = -1;
    std::string call;
    std::string location;
    std::string text;
    bool downgraded = false;  // would be an error without --warn-only
    std::uint64_t count = 1;

    bool is_error() const { return severity == "error"; }
};

// The findings of one check at one call site, on all ranks.
struct MergedFinding {
    Finding first;
    std::uint64_t count = 0;
    std::set<int> ranks{};
};

struct AbortCall {
    int rank = -1;
    int code = 0;
};

struct LayerLog {
    std::vector<Finding> findings;      // by rank, then in the order found
    std::vector<Finding> counted_only;  // suppressed findings, and repeats of downgraded ones
    std::vector<AbortCall> aborts;      // the calls of MPI_Abort, by rank
    std::vector<int> world_sizes;       // one for each launched process that reached MPI_Init
    int spawned = 0;                    // processes from MPI_Comm_spawn that reached MPI_Init
    int finished = 0;                   // launched processes that reached MPI_Finalize
    std::uint64_t checked = 0;          // calls, summed over the processes that logged their counts
    std::uint64_t unchecked = 0;
    bool checked_beyond_finalize = false;     // MPI_Finalize is one of `checked`
    std::set<std::string> unchecked_reasons;  // the layer's messages
    std::set<std::string> failures;           // why the layer could not work at all
    // Why a log file could not be written, as in "cannot write findings in 'logs': No space left on device".
    std::set<std::string> write_errors;
    int incomplete_log_count = 0;  // processes with a write error whose events are in no fallback log either

    // Errors, then warnings, then suppressed findings.
    std::vector<MergedFinding> merge_findings() const;
};

// Skips a line that was truncated when its process was killed. Throws UserError if a log cannot be read.
// `fallback_text` is the content of the fallback log (safety/core/reporting/findings_log.hpp).
LayerLog read_layer_log(const std::filesystem::path& directory, const std::string& fallback_text = "");

std::vector<std::filesystem::path> list_layer_log_files(const std::filesystem::path& directory);

}  // namespace mpisafe
