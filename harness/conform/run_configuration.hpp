// One library in one mode. conformance.json calls it a column.
#pragma once

#include "harness/config/checker.hpp"
#include "harness/support/files.hpp"

namespace mpisafe {

struct RunConfiguration {
    const Mpi* mpi;
    Mode mode;
    const Checker* checker = nullptr;  // runs on the plain library

    std::string get_mode_name() const { return checker != nullptr ? checker->name : std::string(to_string(mode)); }

    // The command that runs cases of this column again, once `--filter ID` is appended.
    Command get_rerun_command() const {
        Command command{get_command_path(), "conform",       "--mpi", mpi->name,
                        "--mode",           get_mode_name(), "--out", "out/case"};
        if (checker != nullptr) command.insert(command.end(), {"--checkers", std::filesystem::absolute(checker->file)});
        return command;
    }

    // Plain, safe, then the checkers.
    auto get_sort_key() const { return std::tie(mpi, checker, mode); }
    bool operator==(const RunConfiguration& other) const = default;
    bool operator<(const RunConfiguration& other) const { return get_sort_key() < other.get_sort_key(); }
};

}  // namespace mpisafe
