#include "harness/bench/paired_launches.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/bench/memory.hpp"
#include "harness/bench/programs.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace {

// Returns the number of leading `ids` that need no further launch: up to the last measured one, and the one that
// failed.
std::size_t launch_once(BenchmarkContext& context, const Mpi& mpi, const Sweep& sweep,
                        std::span<const std::string> ids) {
    const std::string title = format_sweep_title(mpi, sweep);
    Job job = make_job(mpi, sweep);
    Json& entry = context.record.add_launch(mpi, sweep, job);
    const auto file = context.make_rows_path();
    add_benchmark_arguments(job, sweep, ids, file);

    const bool is_group_sweep = sweep.get_program() == BenchmarkProgram::groups;
    RowReader reader(file);
    std::set<std::string> measured;
    bool is_layer_missing = false;
    // Hundreds of ranks on a few cores are slow to start, and to create a communicator.
    const Seconds hang_timeout =
        context.hang_timeout + Seconds{5 * sweep.sampling.seconds} + Seconds{is_group_sweep ? sweep.ranks / 2 : 0};
    if (sweep.ranks > 64) context.progress.print_line(fmt::format("bench: starting {}, which may take minutes", title));
    MemoryMonitor memory;
    Seconds last_row_time{};
    const auto collect_rows = [&](const ProcessResult& partial) {
        for (const Json& row : reader.read_new_rows()) {
            const std::string id = row.at("benchmark");
            measured.insert(id);
            is_layer_missing = is_layer_missing || (needs_layer(row) && !row.contains("ratio"));
            context.record.add_row(mpi, sweep, id, row);
            context.progress.advance(fmt::format("{}: {}", title, id));
            last_row_time = partial.elapsed;
        }
        return partial.elapsed - last_row_time < hang_timeout && !(is_group_sweep && memory.check_exhausted());
    };
    job.process_options.should_continue = collect_rows;
    const ProcessResult result = launch(mpi, job);
    collect_rows(result);
    if (memory.was_exhausted() && !result.succeeded()) {
        entry["status"] = "failed";
        throw UserError(
            fmt::format("{} ranks of {} were stopped, because memory was nearly exhausted; request fewer "
                        "with --group-ranks",
                        sweep.ranks, mpi.name));
    }

    if (result.succeeded() && measured.size() == ids.size() && !is_layer_missing) {
        entry["status"] = "ok";
        return ids.size();
    }
    std::size_t measured_end = ids.size();
    while (measured_end > 0 && !measured.contains(ids[measured_end - 1])) --measured_end;
    const std::size_t handled_count = std::min(measured_end + 1, ids.size());
    std::vector<std::string> missing;
    for (const std::string& id : ids.first(handled_count)) {
        if (!measured.contains(id)) missing.push_back(id);
    }
    context.record_failure(title, result, is_layer_missing ? "ran without the layer" : "ended early", missing);
    return handled_count;
}

}  // namespace

std::filesystem::path BenchmarkContext::make_rows_path() {
    return std::filesystem::absolute(temporary_directory / fmt::format("{}.jsonl", ++file_count));
}

void BenchmarkContext::record_failure(const std::string& title, const ProcessResult& result, std::string_view reason,
                                      const std::vector<std::string>& missing) const {
    constexpr std::size_t max_output_bytes = 2000;
    const std::string output = result.errors.substr(0, max_output_bytes);
    const bool hung = result.termination != ProcessResult::Termination::exited;
    const std::string description = hung                 ? "hung"
                                    : result.status != 0 ? fmt::format("failed with status {}", result.status)
                                                         : std::string(reason);
    progress.print_line(fmt::format("mpisafe: the launch of {} {}{}\n{}", title, description,
                                    missing.empty() ? "" : " at " + missing.front(), output));
    record.get_last_launch().update({{"status", hung ? "hung" : "failed"}, {"missing", missing}, {"output", output}});
}

void run_paired_launches(BenchmarkContext& context, const Mpi& mpi, const Sweep& sweep) {
    constexpr int max_empty_launches = 2;  // consecutive; then the cause is not a single benchmark
    const std::vector<std::string> ids = sweep.get_ids();
    std::span<const std::string> remaining = ids;
    for (int empty_launch_count = 0; !remaining.empty() && empty_launch_count < max_empty_launches;) {
        const std::size_t previous_row_count = context.record.get_measured_count();
        remaining = remaining.subspan(launch_once(context, mpi, sweep, remaining));
        empty_launch_count = context.record.get_measured_count() == previous_row_count ? empty_launch_count + 1 : 0;
    }
    for (const std::string& id : remaining) context.record.get_last_launch()["missing"].push_back(id);
    if (!remaining.empty())
        context.progress.print_line(
            fmt::format("mpisafe: skipping the remaining {} benchmarks of this sweep", remaining.size()));
}

}  // namespace mpisafe
