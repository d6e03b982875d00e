#include <algorithm>
#include <optional>
#include <utility>

#include "harness/bench/bench.hpp"
#include "harness/commands/report.hpp"
#include "harness/commands/suite_flags.hpp"
#include "harness/conform/case_list.hpp"
#include "harness/conform/conform.hpp"
#include "harness/launch/mpi.hpp"
#include "harness/results/result_files.hpp"

namespace mpisafe {
namespace {

using Ids = std::vector<std::string>;

// A step without a value is skipped.
struct StepOptions {
    std::optional<SuiteOptions> cases;
    std::optional<SuiteOptions> benchmarks;
};

Ids list_case_ids(const SuiteOptions& options) {
    Ids ids;
    for (const CaseInfo& entry : list_cases(select_mpis(options.mpis).front())) {
        if (entry.quick || !options.quick) ids.push_back(entry.id);
    }
    return ids;
}

// A step rejects a filter that matches none of its ids, so it gets only the filters that match.
void restrict_filters(std::optional<SuiteOptions>& step, const Ids& available_ids, Ids filters) {
    std::erase_if(filters, [&](const std::string& filter) {
        return std::ranges::none_of(available_ids, [&](const std::string& id) { return matches_filter(filter, id); });
    });
    if (filters.empty()) step.reset();
    if (step) step->filters = std::move(filters);
}

StepOptions plan_steps(SuiteOptions options) {
    const Ids filters = std::exchange(options.filters, {});
    StepOptions steps{options, options};
    steps.benchmarks->mpis = select_mpis_with_benchmarks(options.mpis);
    if (steps.benchmarks->mpis.empty()) steps.benchmarks.reset();
    if (filters.empty()) return steps;

    Ids available_ids = list_case_ids(options);
    const Ids benchmarks = steps.benchmarks ? planned_benchmarks(*steps.benchmarks) : Ids();
    restrict_filters(steps.cases, available_ids, filters);
    restrict_filters(steps.benchmarks, benchmarks, filters);
    available_ids.insert(available_ids.end(), benchmarks.begin(), benchmarks.end());
    select_ids(available_ids, filters, options.quick ? "quick case or benchmark" : "case or benchmark");
    return steps;
}

int run_all_steps(const SuiteOptions& options, const ConformOptions& conform_options) {
    const StepOptions steps = plan_steps(options);
    // Archive all previous results first, so that an interrupted run is never mixed with them.
    if (!options.list)
        archive_previous_results(options.output_directory, {"conformance.json", "junit.xml", "bench.json", "bench.csv",
                                                            "report.html", "figures"});
    // A failed case does not skip the later steps. A braced list is evaluated left to right.
    return std::max(
        {steps.cases ? run_conformance(*steps.cases, conform_options) : 0,
         steps.benchmarks ? run_benchmarks(*steps.benchmarks, {.checker_files = conform_options.checker_files}) : 0,
         options.list ? 0 : write_report_page({.directories = {options.output_directory}, .output_directory = {}})});
}

}  // namespace

void register_all(CommandRegistry& registry) {
    auto& suite = registry.create_options<SuiteOptions>();
    auto& cases = registry.create_options<ConformOptions>();
    auto& full = registry.create_options<bool>();
    CLI::App& command = registry.add("all", "Run conform, bench and report",
                                     "mpisafe all --out out\n"
                                     "  mpisafe all --full --mpi mpich --out out\n"
                                     "  mpisafe all --filter collective --out out",
                                     [&] {
                                         suite.quick = !full;
                                         return run_all_steps(validate_suite_options(suite), cases);
                                     });
    add_suite_options(command, suite);
    command.add_flag("--full", full, "Every case and benchmark, not just the quick selection");
    add_conform_site_options(command, cases);
    add_group_ranks_option(command, suite);
}

}  // namespace mpisafe
