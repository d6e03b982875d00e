#include "bench/core/driver.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <stdexcept>

#include "bench/core/row_writer.hpp"

namespace mpisafe::bench {
namespace {

// These precede the user's flags, which therefore override them.
constexpr std::array default_flags{
    "--benchmark_min_time=0.01",  // enough for a stable benchmark; a noisy one gets more rounds afterwards
    "--benchmark_color=false",    // a launcher gives rank 0 a terminal even when its own output goes to a file
    "--benchmark_counters_tabular=true",
};

// Google Benchmark rejects the unit "s" before version 1.8, and expects it from 1.8 on. Users may write either form.
void normalize_min_time_unit(std::string& argument) {
    // "10x" is an iteration count.
    if (!argument.starts_with("--benchmark_min_time=") || argument.ends_with('x')) return;
    if (argument.ends_with('s')) argument.pop_back();
    if (MPISAFE_MIN_TIME_HAS_UNIT) argument += 's';
}

// Returns false if an argument is unknown.
bool initialize_google_benchmark(const Options& options) {
    // Static, because Google Benchmark keeps argv[0] and its help callback takes no argument.
    static std::vector<std::string> arguments = options.google_benchmark_arguments;
    static const std::string help = options.help;
    arguments.insert(arguments.begin() + 1, default_flags.begin(), default_flags.end());
    std::ranges::for_each(arguments, normalize_min_time_unit);
    std::vector<char*> argv(arguments.size());
    std::ranges::transform(arguments, argv.begin(), [](std::string& argument) { return argument.data(); });
    auto argc = static_cast<int>(argv.size());
    benchmark::Initialize(&argc, argv.data(), [] {
        std::puts(help.c_str());
        benchmark::PrintDefaultHelp();
    });
    return !benchmark::ReportUnrecognizedArguments(argc, argv.data());
}

void require_rank_count(const Options& options, int rank_count, int min_rank_count) {
    const bool is_listing = std::ranges::any_of(options.google_benchmark_arguments, [](const std::string& argument) {
        return argument == "--benchmark_list_tests" || argument == "--benchmark_list_tests=true";
    });
    if (rank_count >= min_rank_count || is_listing) return;
    throw std::runtime_error("MPI_COMM_WORLD has size " + std::to_string(rank_count) + ": start at least " +
                             std::to_string(min_rank_count) +
                             " ranks, with the launcher of the MPI library that this program was built for");
}

void add_context(const LaunchInfo& launch) {
    benchmark::AddCustomContext("mpi_library", launch.library);
    benchmark::AddCustomContext("mpi_ranks", std::to_string(launch.rank_count));
    benchmark::AddCustomContext("mpi_hosts", std::to_string(launch.host_count));
    benchmark::AddCustomContext("oversubscribed", launch.oversubscribed ? "yes" : "no");
    benchmark::AddCustomContext("layer", launch.layer.empty() ? "none" : launch.layer);
}

void set_counters(benchmark::State& state, const Benchmark& benchmark, const Samples& samples, bool oversubscribed) {
    const auto set_ratio = [&](const std::string& name, Variant variant) {
        const Estimate ratio = samples.rounds.estimate_ratio_to_plain(variant);
        state.counters[name] = ratio.median;
        state.counters[name + "_low"] = ratio.low;
        state.counters[name + "_high"] = ratio.high;
    };
    const auto& [rounds, messages_per_round] = samples;
    state.counters["plain_us"] = rounds.estimate_microseconds(Variant::plain, messages_per_round).median;
    set_ratio("control", Variant::control);
    if (rounds.has_safe_variant()) {
        state.counters["safe_us"] = rounds.estimate_microseconds(Variant::safe, messages_per_round).median;
        set_ratio("ratio", Variant::safe);
    }
    if (benchmark.descriptor.window > 0) {
        state.SetBytesProcessed(state.iterations() * benchmark.get_payload_bytes());
        state.SetItemsProcessed(state.iterations());
    }
    state.SetLabel(std::string(rounds.has_safe_variant() ? "safe" : "plain") +
                   (oversubscribed ? ", oversubscribed" : ""));
}

class SilentReporter final : public benchmark::BenchmarkReporter {
    bool ReportContext(const Context& /*context*/) override { return true; }
    void ReportRuns(const std::vector<Run>& /*runs*/) override {}
};

}  // namespace

int run_driver(std::span<const Benchmark> benchmarks, Coordinator& coordinator, const Options& options,
               const LaunchInfo& launch, int min_rank_count) {
    if (!initialize_google_benchmark(options)) return 2;
    require_rank_count(options, launch.rank_count, min_rank_count);
    std::optional<RowWriter> row_writer;
    if (options.rows_path) row_writer.emplace(*options.rows_path, launch);

    // Google Benchmark runs a benchmark several times, so its row is final only when the next benchmark starts.
    std::size_t current_index = 0;
    std::optional<Samples> samples;
    const auto write_current_row = [&] {
        if (samples && row_writer) row_writer->write(benchmarks[current_index], *samples);
    };
    bool has_failed = false;
    for (std::size_t index = 0; index < benchmarks.size(); ++index) {
        const auto run = [&, index](benchmark::State& state) {
            if (index != current_index) write_current_row();
            current_index = index;
            coordinator.has_started = true;
            samples = coordinator.measure(index, state);
            const Benchmark& current = benchmarks[index];
            if (samples) return set_counters(state, current, *samples, is_oversubscribed(current, launch));
            state.SkipWithError("validation failed");
            std::fprintf(stderr, "%s: %s failed validation: the received data or the result is wrong.\n",
                         program_invocation_short_name, current.get_id().c_str());
            has_failed = true;
        };
        auto* const registered = benchmark::RegisterBenchmark(benchmarks[index].get_id().c_str(), run)->UseManualTime();
        if (benchmarks[index].get_group_factory() != nullptr) registered->Iterations(1);
    }

    add_context(launch);
    SilentReporter silent_reporter;
    const std::size_t matched_count = benchmark::RunSpecifiedBenchmarks(options.quiet ? &silent_reporter : nullptr);
    benchmark::Shutdown();
    write_current_row();
    return matched_count == 0 || has_failed ? 1 : 0;
}

}  // namespace mpisafe::bench
