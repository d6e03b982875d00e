
#include "harness/commands/suite_flags.hpp"

namespace mpisafe {

void register_conform(CommandRegistry& registry) {
    auto& cases = registry.create_options<ConformOptions>();
    CLI::App& command =
        register_suite_command(registry, registry.create_options<SuiteOptions>(), "conform",
                               "Run the conformance cases, plain and under the layer",
                               "mpisafe conform --list\n"
                               "  mpisafe conform --mpi mpich --filter 'type/*' --out out\n"
                               "  mpisafe conform --mode plain --repeat 3 --resume --out out",
                               [&](const SuiteOptions& suite) { return run_conformance(suite, cases); });
    RunSettings& settings = cases.settings;
    command.add_option("--mode", cases.modes, "plain, safe or a checker's name; repeatable (default: all)")
        ->type_name("NAME")
        ->allow_extra_args(false)
        ->delimiter(',');
    command.add_option("--repeat", settings.repeats, "Run each case N times, and list the flaky cases")
        ->type_name("N")
        ->check(CLI::Range(1, 10000).description(""));
    command.add_flag("--resume", cases.resume, "Keep the results in --out, and run only what is missing");
    command.add_flag("--isolate", settings.isolate, "One launch for each case")->envname("MPISAFE_CONFORM_ISOLATE");
    command.add_option("--time-limit", settings.hang_timeout, "Report a hang after this many seconds without progress")
        ->type_name("SECONDS")
        ->check(CLI::Range(0.001, 100.0).description(""));
    add_conform_site_options(command, cases);
}

}  // namespace mpisafe
