#include <algorithm>
#include <utility>

#include "harness/bench/bench.hpp"
#include "harness/commands/report.hpp"
#include "harness/commands/suite_flags.hpp"
#include "harness/launch/mpi.hpp"

namespace mpisafe {
namespace {

int run_paper_benchmarks(const SuiteOptions& options) {
    SuiteOptions bench_suite = options;
    bench_suite.mpis = select_mpis_with_benchmarks(options.mpis);
    if (bench_suite.mpis.empty()) bench_suite.mpis = options.mpis;  // run_benchmarks() then reports what is not built
    bench_suite.quick = false;
    bench_suite.filters = {"typed", "latency/basic", "bandwidth/basic/window:64"};
    if (options.quick) {
        const std::vector<std::string> series_filters = std::exchange(bench_suite.filters, {});
        for (const std::string& series : series_filters) {
            for (const char* size : {"64", "4096", "65536"}) bench_suite.filters.push_back(series + "*/bytes:" + size);
        }
    }
    if (!options.filters.empty())
        bench_suite.filters = select_ids(planned_benchmarks(bench_suite), options.filters, "benchmark of the paper");
    const int bench_status = run_benchmarks(bench_suite);
    if (options.list) return bench_status;
    return std::max(bench_status,
                    write_report_page({.directories = {options.output_directory}, .output_directory = {}}));
}

}  // namespace

void register_paper(CommandRegistry& registry) {
    auto& suite = registry.create_options<SuiteOptions>();
    CLI::App& command = registry.add("paper", "Time the typed API and the layer, and make a paper's figures and table",
                                     "mpisafe paper --mpi openmpi --out out",
                                     [&] { return run_paper_benchmarks(validate_suite_options(suite)); });
    add_suite_options(command, suite);
    command.add_flag("--quick", suite.quick, "Three sizes only, for a draft");
}

}  // namespace mpisafe
