
#include "harness/compare/compare.hpp"

#include "harness/commands/command_registry.hpp"

namespace mpisafe {

void register_compare(CommandRegistry& registry) {
    auto& options = registry.create_options<CompareOptions>();
    CLI::App& command =
        registry.add("compare", "Show what changed between two runs; status 1 on a regression",
                     "mpisafe compare before after\n  mpisafe compare before/bench.json after/bench.json\n"
                     "  mpisafe compare out out --old-mpi mpich --new-mpi mpich5",
                     [&] { return compare_results(options); });
    command.add_option("OLD", options.old_results, "A directory of results, or one result file")
        ->required()
        ->type_name("");
    command.add_option("NEW", options.new_results, "The same, for the new run")->required()->type_name("");
    command.add_option("--old-mpi", options.old_mpi, "Only this library of OLD")->type_name("NAME");
    command.add_option("--new-mpi", options.new_mpi, "Only this library of NEW")->type_name("NAME");
    command.add_option("--margin", options.tolerance.percent, "Minimum gap between two confidence intervals")
        ->type_name("PERCENT")
        ->check(CLI::Range(0.0, 1e6).description(""))
        ->capture_default_str();
    command.add_flag("--plain-times", options.tolerance.counts_plain_times,
                     "Count a slower plain MPI as a regression too");
}

}  // namespace mpisafe
