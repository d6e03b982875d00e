#pragma once

#include "harness/suite/suite_options.hpp"

namespace mpisafe {

struct RunSettings {
    bool isolate = false;       // one launch for each case
    double timeout_factor = 1;  // --patience: multiplies every timeout
    double hang_timeout = 0;    // --time-limit: seconds without progress that count as a hang; 0 counts idle rounds
    int repeats = 1;
};

struct ConformOptions {
    RunSettings settings;
    std::vector<std::string> modes;  // all if empty
    std::vector<std::filesystem::path> checker_files;
    std::vector<std::filesystem::path> known_failure_files;
    bool resume = false;
};

// `mpisafe conform`. Returns the exit status; throws UserError.
int run_conformance(const SuiteOptions& suite, const ConformOptions& options);

}  // namespace mpisafe
