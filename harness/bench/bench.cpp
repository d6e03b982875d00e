#include "harness/bench/bench.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>

#include "harness/bench/complexity.hpp"
#include "harness/bench/interleaved_launches.hpp"
#include "harness/bench/memory.hpp"
#include "harness/bench/osu_text.hpp"
#include "harness/bench/programs.hpp"
#include "harness/bench/sweep_file.hpp"
#include "harness/bench/tables.hpp"
#include "harness/results/environment.hpp"
#include "harness/support/files.hpp"

namespace mpisafe {
namespace {

constexpr Seconds hang_timeout{60};  // ten times the slowest benchmark
constexpr bench::Sampling quick_sampling{.precision_percent = 2, .seconds = 0.3};

int choose_group_ranks(const Mpi& mpi, const SuiteOptions& options) {
    constexpr int quick_ranks = 64;
    constexpr int full_ranks = 512;
    if (options.group_ranks || options.quick) return options.group_ranks.value_or(quick_ranks);
    if (mpi.launcher_kind == LauncherKind::open_mpi || is_inside_allocation()) return full_ranks;
    // Ranks of MPICH and its derivatives busy-wait in MPI_Init, so hundreds per core take many minutes to start.
    return std::min(full_ranks, quick_ranks * static_cast<int>(std::bit_floor<unsigned>(get_available_core_count())));
}

Plan make_built_in_plan(const std::vector<Mpi>& mpis, const SuiteOptions& suite) {
    Plan plan;
    for (const Mpi& mpi : mpis) {
        const int ranks = choose_group_ranks(mpi, suite);
        for (Sweep& sweep : plan_sweeps(list_benchmarks(mpi, ranks), suite.quick, get_available_core_count(), ranks)) {
            if (suite.quick) sweep.sampling = quick_sampling;
            plan.emplace_back(&mpi, std::move(sweep));
        }
    }
    return plan;
}

void remove_benchmarks_if(Plan& plan, const auto& predicate) {
    for (auto& entry : plan) {
        std::erase_if(entry.second.benchmarks, [&](const BenchmarkInfo& benchmark) {
            return predicate(*entry.first, entry.second, benchmark.id);
        });
    }
    std::erase_if(plan, [](const auto& entry) { return entry.second.benchmarks.empty(); });
}

// The union over all libraries: Boost.MPI and UCX exist only for some.
std::vector<std::string> get_row_ids(const Plan& plan) {
    std::vector<std::string> ids;
    std::set<std::string> seen;
    for (const auto& [mpi, sweep] : plan) {
        for (const std::string& id : sweep.get_ids()) {
            if (seen.insert(sweep.get_row_id(id)).second) ids.push_back(sweep.get_row_id(id));
        }
    }
    return ids;
}

std::set<std::string> get_headline_ids(const Plan& plan) {
    std::set<std::string> ids;
    for (const auto& [mpi, sweep] : plan) {
        for (const BenchmarkInfo& benchmark : select_by_tag(sweep.benchmarks, bench::tags::headline))
            ids.insert(benchmark.id);
    }
    return ids;
}

// A checker needs many launches and may be a hundred times slower, so by default it gets only the headline benchmarks.
void add_checker_sweeps(Plan& plan, const std::vector<Checker>& checkers, bool has_sweep_file, bool has_filters) {
    const Plan layer_plan = plan;
    for (const Checker& checker : checkers) {
        for (auto [mpi, sweep] : layer_plan) {
            if (!has_sweep_file && (sweep.ranks > 2 || sweep.transport != Transport::native)) continue;
            sweep.checker = &checker;
            sweep.benchmarks = select_by_tag(sweep.benchmarks, bench::tags::checker);
            if (!has_sweep_file && !has_filters)
                sweep.benchmarks = select_by_tag(sweep.benchmarks, bench::tags::headline);
            if (!sweep.benchmarks.empty()) plan.emplace_back(mpi, std::move(sweep));
        }
    }
}

Plan make_plan(const std::vector<Mpi>& mpis, const std::vector<Checker>& checkers, const SuiteOptions& suite,
               const BenchOptions& options) {
    const bool has_sweep_file = !options.sweep_file.empty();
    const auto get_group_ranks = [&](const Mpi& mpi) { return choose_group_ranks(mpi, suite); };
    Plan plan =
        has_sweep_file ? read_sweeps(options.sweep_file, mpis, get_group_ranks) : make_built_in_plan(mpis, suite);
    const auto ids = select_ids(get_row_ids(plan), suite.filters, suite.quick ? "quick benchmark" : "benchmark");
    const std::set<std::string> selected(ids.begin(), ids.end());
    std::set<std::string> seen;  // a user's sweeps may overlap
    remove_benchmarks_if(plan, [&](const Mpi& mpi, const Sweep& sweep, const std::string& id) {
        return !selected.contains(id) || !seen.insert(format_sweep_title(mpi, sweep) + id).second;
    });
    for (auto& [mpi, sweep] : plan) {
        sweep.sampling = {options.precision_percent.value_or(sweep.sampling.precision_percent),
                          options.time_limit.value_or(sweep.sampling.seconds)};
    }
    add_checker_sweeps(plan, checkers, has_sweep_file, !suite.filters.empty());
    return plan;
}

void run_plan(Plan plan, RunRecord& record, const std::filesystem::path& output_directory) {
    remove_benchmarks_if(plan, std::bind_front(&RunRecord::has_row, &record));
    const TemporaryDirectory temporary_directory(output_directory);
    Progress progress("bench", record.get_planned_count() - record.get_measured_count());
    BenchmarkContext context{record, progress, temporary_directory.path(), hang_timeout};
    for (const auto& [mpi, sweep] : plan)
        (sweep.needs_interleaved_launches() ? run_interleaved_launches : run_paired_launches)(context, *mpi, sweep);
}

}  // namespace

std::vector<std::string> planned_benchmarks(const SuiteOptions& suite) {
    const std::vector<Mpi> mpis = select_mpis(suite.mpis);
    return get_row_ids(make_plan(mpis, {}, suite, {}));
}

int run_benchmarks(const SuiteOptions& suite, const BenchOptions& options) {
    const std::vector<Mpi> mpis = select_mpis(suite.mpis);
    const std::vector<Checker> checkers = read_checkers(options.checker_files);
    const Plan plan = make_plan(mpis, checkers, suite, options);
    if (suite.list) {
        fmt::print("{}\n", fmt::join(get_row_ids(plan), "\n"));
        return 0;
    }
    for (const auto& [mpi, sweep] : plan) {
        if (sweep.get_program() == BenchmarkProgram::groups && !is_inside_allocation())
            require_rank_memory(sweep.ranks, get_available_memory());
    }

    RunRecord record(suite.output_directory, plan, describe_environment(mpis), options.resume);
    try {
        run_plan(plan, record, suite.output_directory);
    } catch (...) {
        if (record.get_measured_count() == 0) {
            record.discard();
        } else {
            record.save();
            fmt::print(stderr, "mpisafe: the results so far are kept; `bench --resume` continues from them\n");
        }
        throw;
    }
    record.save();
    const Json rows = record.get_rows();
    fmt::print("{}", options.osu
                         ? format_osu_text(rows)
                         : format_bench_summary(rows, get_headline_ids(plan)) + format_complexity_summary(rows));
    fmt::print(options.osu ? stderr : stdout, "{} of {} benchmarks measured{}: {}\n", record.get_measured_count(),
               record.get_planned_count(), record.is_complete() ? "" : ", and a launch failed",
               (suite.output_directory / "bench.json").string());
    return record.is_complete() ? 0 : 1;
}

}  // namespace mpisafe
