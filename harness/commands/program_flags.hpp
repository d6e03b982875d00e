// The command-line flags that `run`, `exec` and `summary` share.
#pragma once

#include "harness/commands/command_registry.hpp"
#include "harness/launch/process.hpp"
#include "harness/run/run_reports.hpp"

namespace mpisafe {

// The layer's settings are not here: their flags set variables of this process.
struct ProgramOptions {
    Command command;
    std::string mpi;  // empty: detect it
};

// Adds --mpi and the layer's settings, and moves the program's arguments into `program.command` before parsing.
void add_program_options(CommandRegistry& registry, CLI::App& command, ProgramOptions& program);
// Throws UserError if `program.command` is empty.
void require_program(const ProgramOptions& program);

void add_report_options(CLI::App& command, RunReports& reports);

}  // namespace mpisafe
