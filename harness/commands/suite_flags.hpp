// The command-line flags that `all`, `conform`, `bench` and `paper` share.
#pragma once

#include "harness/commands/command_registry.hpp"
#include "harness/conform/conform.hpp"
#include "harness/suite/suite_options.hpp"

namespace mpisafe {

void add_suite_options(CLI::App& command, SuiteOptions& suite);
// The flags of `conform` that `all` also accepts.
void add_conform_site_options(CLI::App& command, ConformOptions& cases);
void add_group_ranks_option(CLI::App& command, SuiteOptions& suite);

// Checks --mpi and creates --out. Returns `suite`; throws UserError.
const SuiteOptions& validate_suite_options(const SuiteOptions& suite);

// Registers a command with the suite flags and --quick. `action` is called with validated options.
CLI::App& register_suite_command(CommandRegistry& registry, SuiteOptions& suite, const std::string& name,
                                 const std::string& description, const std::string& examples,
                                 const std::function<int(const SuiteOptions&)>& action);

}  // namespace mpisafe
