
#include "harness/commands/suite_flags.hpp"

#include "harness/launch/mpi.hpp"
#include "harness/results/result_files.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {

void add_suite_options(CLI::App& command, SuiteOptions& suite) {
    command.add_option("--mpi", suite.mpis, "An MPI from `mpisafe list`; repeatable (default: all)")
        ->type_name("NAME")
        ->allow_extra_args(false)
        ->delimiter(',');
    command
        .add_option("--out", suite.output_directory, "Directory for the results; previous results move to DIR/earlier/")
        ->type_name("DIR");
    command.add_option("--filter", suite.filters, "Only ids that match; repeatable (quote it)")
        ->type_name("GLOB")
        ->allow_extra_args(false);
    command.add_flag("--list", suite.list, "Print the selected ids and run nothing");
}

const SuiteOptions& validate_suite_options(const SuiteOptions& suite) {
    if (suite.list) {
        std::ranges::for_each(suite.mpis, find_mpi);
        return suite;
    }
    select_mpis(suite.mpis);
    if (suite.output_directory.empty()) throw UserError("--out is required: it names the directory for the results");
    prepare_output_directory(suite.output_directory);
    return suite;
}

CLI::App& register_suite_command(CommandRegistry& registry, SuiteOptions& suite, const std::string& name,
                                 const std::string& description, const std::string& examples,
                                 const std::function<int(const SuiteOptions&)>& action) {
    CLI::App& command =
        registry.add(name, description, examples, [&suite, action] { return action(validate_suite_options(suite)); });
    add_suite_options(command, suite);
    command.add_flag("--quick", suite.quick, "Only the quick selection");
    return command;
}

void add_conform_site_options(CLI::App& command, ConformOptions& cases) {
    command.add_option("--checkers", cases.checker_files, "A TOML file of checkers to test as additional modes")
        ->type_name("FILE")
        ->allow_extra_args(false);
    command.add_option("--known-failures", cases.known_failure_files, "A TOML file of failures to accept")
        ->type_name("FILE")
        ->allow_extra_args(false);
    command.add_option("--patience", cases.settings.timeout_factor, "Multiply every timeout, for a slow machine")
        ->type_name("FACTOR")
        ->check(CLI::Range(0.001, 1000.0).description(""))
        ->envname("MPISAFE_CONFORM_PATIENCE");
}

void add_group_ranks_option(CLI::App& command, SuiteOptions& suite) {
    command
        .add_option("--group-ranks", suite.group_ranks,
                    "Ranks for the group benchmarks (default: up to 512; quick: 64)")
        ->type_name("N")
        ->check(CLI::Range(4, 1 << 24).description(""));
}

}  // namespace mpisafe
