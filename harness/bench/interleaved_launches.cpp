#include "harness/bench/interleaved_launches.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <random>
#include <sstream>

#include "harness/bench/programs.hpp"

namespace mpisafe {
namespace {

using bench::Rounds;
using bench::Variant;

// What one launch measured of one benchmark.
struct Timing {
    double seconds = 0;
    bool cores_shared = false;
};

class InterleavedLaunches {
public:
    InterleavedLaunches(BenchmarkContext& context, const Mpi& mpi, const Sweep& sweep)
        : context_(context), mpi_(mpi), sweep_(sweep) {
        // A round is three launches, so it gets ten times a benchmark's time.
        const double seconds = 10 * sweep.sampling.seconds;
        for (const std::string& id : sweep.get_ids())
            series_.emplace(id, Series{Rounds({sweep.sampling.precision_percent, 12, seconds, seconds})});
    }

    void run() {
        Json& entry = context_.record.add_launch(mpi_, sweep_, make_variant_job(Variant::safe));
        std::vector<std::vector<Variant>> orders = bench::list_variant_orders(true);
        std::minstd_rand random_engine;
        while (!std::ranges::all_of(series_, [](auto& entry) { return entry.second.rounds.should_stop(); })) {
            std::ranges::shuffle(orders, random_engine);
            for (const auto& order : orders) {
                if (!std::ranges::all_of(order, [&](Variant variant) { return run_variant(variant); })) return;
            }
        }
        entry["status"] = "ok";
        for (auto& [id, series] : series_) {
            if (2 * series.shared_core_count > launch_count_) series.rounds.mark_cores_shared();
            series.rounds.add_to_row(series.row);
            context_.record.add_row(mpi_, sweep_, id, series.row);
            context_.progress.advance(fmt::format("{}: {}", format_sweep_title(mpi_, sweep_), id));
        }
    }

private:
    struct Series {
        Rounds rounds;
        Json row{};  // the fields that need no measurement
        int shared_core_count = 0;
    };
    using Timings = std::map<std::string, Timing>;

    [[nodiscard]] Job make_variant_job(Variant variant) const {
        Job job = make_job(mpi_, sweep_);
        if (variant != Variant::safe || sweep_.checker != nullptr) job.mode = Mode::plain;
        if (variant == Variant::safe && sweep_.checker != nullptr) sweep_.checker->apply_to(job);
        // So that the ranks of every variant start through `env`, and not only those that have a variable to set.
        job.variables.emplace("BENCHMARK_SIDE", variant == Variant::safe ? "safe" : "plain");
        return job;
    }

    // Returns false if the launch failed.
    bool run_variant(Variant variant) {
        const bool has_checker = variant == Variant::safe && sweep_.checker != nullptr;
        Job job = make_variant_job(variant);
        const bool is_startup = sweep_.get_program() == BenchmarkProgram::startup;
        const auto file = context_.make_rows_path();
        if (!is_startup) {
            Sweep short_sweep = sweep_;
            short_sweep.sampling.seconds /= 25;  // variance between launches dominates, so many short ones are best
            add_benchmark_arguments(job, short_sweep, sweep_.get_ids(), file);
            job.command.emplace_back("--unpaired");
        }
        job.process_options.timeout =
            (context_.hang_timeout + Seconds{series_.size()} * (1 + sweep_.sampling.seconds)) *
            (has_checker ? sweep_.checker->timeout_factor : 1);
        const ProcessResult result = launch(mpi_, job);
        ++launch_count_;
        const bool has_layer = job.mode == Mode::safe;
        const Timings timings = is_startup ? parse_startup_timings(result, has_layer) : read_timings(file);
        // The loader only warns, and a checker that is not loaded would appear to cost nothing.
        const bool preload_failed = result.errors.find("cannot be preloaded") != std::string::npos;
        if (!result.succeeded() || preload_failed || timings.size() < series_.size()) {
            context_.record_failure(
                format_sweep_title(mpi_, sweep_) + (variant == Variant::safe ? "" : ", on its plain variant,"), result,
                preload_failed ? "ran without its preloaded library"
                : has_layer    ? "ran without the layer, or ended early"
                               : "ended early",
                sweep_.get_ids());
            return false;
        }
        if (has_checker) record_finding(result);
        for (auto& [id, series] : series_) {
            series.rounds.add_sample(variant, timings.at(id).seconds, result.elapsed.count());
            if (timings.at(id).cores_shared) ++series.shared_core_count;
        }
        return true;
    }

    void record_finding(const ProcessResult& result) {
        const std::string finding = sweep_.checker->extract_finding(result.output + '\n' + result.errors);
        Json& entry = context_.record.get_last_launch();
        if (finding.empty() || entry.contains("finding")) return;
        entry["finding"] = finding;
        context_.progress.print_line(fmt::format("mpisafe: {} reports '{}', so its times include that of reporting",
                                                 sweep_.checker->name, finding));
    }

    Timings read_timings(const std::filesystem::path& file) {
        Timings timings;
        for (Json& row : RowReader(file).read_new_rows()) {
            const Json flags = row.value("flags", Json::array());
            const std::string id = row.at("benchmark");
            if (row.at("ranks") != sweep_.ranks) continue;
            timings[id] = {row.at("plain_us").at("median").get<double>() / 1e6,
                           std::find(flags.begin(), flags.end(), "cores-shared") != flags.end()};
            for (const char* key : {"plain_us", "control", "flags", "messages_per_round", "round_ns"}) row.erase(key);
            series_.at(id).row = std::move(row);
        }
        return timings;
    }

    // The slowest rank's times. Empty unless all ranks of one world reported theirs.
    Timings parse_startup_timings(const ProcessResult& result, bool has_layer) {
        std::map<std::string, double> seconds{{"job", result.elapsed.count()}};  // by operation
        int reported_count = 0;
        std::istringstream lines(result.output);
        for (std::string line; std::getline(lines, line);) {
            int ranks = 0;
            int wrapped = 0;
            double init = 0;
            double finalize = 0;
            const char* const format = "startup: %d ranks, init %lf, finalize %lf, wrapped %d";
            if (std::sscanf(line.c_str(), format, &ranks, &init, &finalize, &wrapped) != 4) continue;
            if (ranks == sweep_.ranks && (wrapped != 0 || !has_layer)) ++reported_count;
            seconds["init"] = std::max(seconds["init"], init);
            seconds["finalize"] = std::max(seconds["finalize"], finalize);
        }
        Timings timings;
        if (reported_count != sweep_.ranks) return timings;
        for (const BenchmarkInfo& benchmark : sweep_.benchmarks) {
            timings[benchmark.id] = {seconds.at(benchmark.fields.at("operation"))};
            Json& row = series_.at(benchmark.id).row = benchmark.fields;
            row["oversubscribed"] = sweep_.ranks > get_available_core_count() && !may_span_hosts(mpi_);
        }
        return timings;
    }

    BenchmarkContext& context_;
    const Mpi& mpi_;
    const Sweep& sweep_;
    std::map<std::string, Series> series_;  // by id
    int launch_count_ = 0;
};

}  // namespace

void run_interleaved_launches(BenchmarkContext& context, const Mpi& mpi, const Sweep& sweep) {
    InterleavedLaunches(context, mpi, sweep).run();
}

}  // namespace mpisafe
