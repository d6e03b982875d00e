#include "harness/bench/bench.hpp"

#include <fmt/core.h>

#include "harness/commands/suite_flags.hpp"
#include "harness/launch/mpi.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace {

int run_built_benchmarks(const SuiteOptions& options, const BenchOptions& bench_options) {
    SuiteOptions bench_suite = options;
    bench_suite.mpis = select_mpis_with_benchmarks(options.mpis);
    for (const Mpi& mpi : select_mpis(options.mpis)) {
        if (mpi.has_benchmarks || (options.mpis.empty() && !bench_suite.mpis.empty())) continue;
        throw UserError(fmt::format("{} was added without its benchmarks; add it again with --bench", mpi.name));
    }
    return run_benchmarks(bench_suite, bench_options);
}

}  // namespace

void register_bench(CommandRegistry& registry) {
    auto& suite = registry.create_options<SuiteOptions>();
    auto& bench_options = registry.create_options<BenchOptions>();
    CLI::App& command = register_suite_command(
        registry, suite, "bench", "Time plain MPI against MPI under the layer",
        "mpisafe bench --list\n"
        "  mpisafe bench --mpi openmpi --filter '*latency*' --out out\n"
        "  mpisafe bench --sweep sweep.toml --resume --out out",
        [&](const SuiteOptions& validated) { return run_built_benchmarks(validated, bench_options); });
    command.add_option("--sweep", bench_options.sweep_file, "A TOML file of libraries, ranks, transports and sizes")
        ->type_name("FILE")
        ->excludes("--quick");
    command
        .add_option("--checkers", bench_options.checker_files, "A TOML file of checkers to time as additional modes")
        ->type_name("FILE")
        ->allow_extra_args(false);
    command
        .add_option("--precision", bench_options.precision_percent,
                    "Target width of confidence intervals (default: 1.5; quick: 2)")
        ->type_name("PERCENT")
        ->check(CLI::Range(least_sampling_value, widest_precision).description(""));
    command
        .add_option("--time-limit", bench_options.time_limit,
                    "Maximum sampling time per benchmark (default: 0.5; quick: 0.3)")
        ->type_name("SECONDS")
        ->check(CLI::Range(least_sampling_value, longest_time_limit).description(""));
    command.add_flag("--resume", bench_options.resume, "Keep the results in --out, and run only what is missing");
    command.add_flag("--osu", bench_options.osu, "Print tables as the OSU micro-benchmarks do");
    add_group_ranks_option(command, suite);
}

}  // namespace mpisafe
