// An external checker, tested or timed as an additional mode. docs/conformance.md explains the fields.
#pragma once

#include <regex.h>

#include <filesystem>
#include <memory>

#include "harness/launch/job.hpp"

namespace mpisafe {

struct Checker {
    std::string name;
    std::filesystem::path file;  // the TOML file that defines the checker
    Command wrapper;             // starts each rank
    Command launcher;            // or starts the job, in place of the library's launcher
    Variables environment;
    std::string pattern;
    std::shared_ptr<regex_t> compiled;
    double timeout_factor = 1;

    void apply_to(Job& job) const;
    // The first match of `pattern` in a line of `output`, or an empty string.
    std::string extract_finding(const std::string& output) const;
};

// Each [checker.NAME] of the TOML files. Throws UserError.
std::vector<Checker> read_checkers(const std::vector<std::filesystem::path>& files);

}  // namespace mpisafe
