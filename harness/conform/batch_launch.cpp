#include "harness/conform/batch_launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "harness/conform/classify.hpp"
#include "harness/results/layer_log.hpp"
#include "harness/support/files.hpp"

namespace mpisafe {
namespace {

using Clock = std::chrono::steady_clock;
using Termination = Observation::Termination;
using Logs = std::vector<const RankLog*>;

// Hangs are measured in idle rounds of at least 40 ms, not in wall-clock time, so load cannot cause a false hang. The
// short limit is for an erroneous call on the plain library, where a hang is common and does not fail the run.
constexpr int short_idle_round_limit = 5;
constexpr int long_idle_round_limit = 120;
// For a launcher that starts no rank, and for ranks that cannot log that they are waiting.
constexpr Seconds progress_timeout{120};
constexpr Seconds stop_grace_period{5};
constexpr Seconds rank_exit_timeout{2};

bool have_all_ranks_started(const Logs& logs, int ranks) {
    return std::ssize(logs) == ranks &&
           std::ranges::all_of(logs, [&](const RankLog* log) { return log->world_size == ranks; });
}

std::size_t count_started_cases(const Logs& logs) {
    std::size_t started_count = 0;
    for (const RankLog* log : logs) started_count = std::max(started_count, log->cases.size());
    return started_count;
}

// After a library error or a buffer overrun, the library's state is undefined. Returns the number of cases up to and
// including that one.
std::size_t count_reliable_cases(const Batch& batch, const Logs& logs) {
    const std::size_t started_count = std::min(count_started_cases(logs), batch.cases.size());
    for (std::size_t index = 0; index < started_count; ++index) {
        if (batch.cases[index]->is_recoverable) continue;
        bool error = false;
        bool finding = false;
        bool overrun = false;
        for (const RankLog* log : logs) {
            if (index >= log->cases.size()) continue;
            error = error || !log->cases[index].error.empty();
            finding = finding || !log->cases[index].checker_error.empty();
            overrun = overrun || !log->cases[index].overrun.empty();
        }
        if (overrun || (error && !finding)) return index + 1;
    }
    return started_count;
}

class LaunchMonitor {
public:
    LaunchMonitor(const Batch& batch, const std::filesystem::path& directory, double timeout_factor,
                  double hang_timeout)
        : batch_(batch),
          log_reader_(directory),
          lease_file_(directory / "lease"),
          timeout_factor_(timeout_factor),
          hang_timeout_(hang_timeout) {
        std::ofstream{lease_file_};
    }

    // The job has exited. If it crashed or hung, its shared-memory files remain.
    ~LaunchMonitor() {
        std::error_code gone;
        for (const RankLog* log : log_reader_.get_logs()) {
            for (const std::filesystem::path& file : log->shared_memory) {
                std::filesystem::remove("/dev/shm" / file.filename(), gone);
            }
        }
    }

    bool should_continue() {
        if (has_stopped_) return Clock::now() - last_change_ < stop_grace_period;
        if (log_reader_.update()) last_change_ = Clock::now();
        const Logs logs = log_reader_.get_logs();
        if (count_reliable_cases(batch_, logs) < count_started_cases(logs) || is_hung(logs)) {
            has_stopped_ = true;
            last_change_ = Clock::now();
            std::filesystem::remove(lease_file_);
        }
        return true;
    }

    bool has_stopped() const { return has_stopped_; }

    Logs read_final_logs() {
        if (!has_stopped_) log_reader_.update();
        return log_reader_.get_logs();
    }

private:
    bool is_hung(const Logs& logs) {
        if (Clock::now() - last_change_ > progress_timeout * timeout_factor_) return true;
        if (!have_all_ranks_started(logs, batch_.cases.front()->ranks)) return false;
        if (hang_timeout_ > Seconds::zero()) return Clock::now() - last_change_ > hang_timeout_;
        const std::size_t started_count = count_started_cases(logs);
        if (started_count != current_case_) max_setup_idle_rounds_ = 0;
        current_case_ = started_count;
        const int rounds = log_reader_.get_idle_round_count();
        if (!may_hang(logs)) {
            max_setup_idle_rounds_ = std::max(max_setup_idle_rounds_, rounds);
            return rounds >= long_idle_round_limit * timeout_factor_;
        }
        // Slow setup predicts a slow call.
        return rounds >=
               std::min(short_idle_round_limit + 4 * max_setup_idle_rounds_, long_idle_round_limit) * timeout_factor_;
    }

    bool may_hang(const Logs& logs) const {
        if (batch_.cases.front()->is_legal() || batch_.cases.front()->ends_job || current_case_ == 0) return false;
        if (batch_.cases.front()->leaks) return false;            // classified by MPI_Finalize, which may be slow
        const bool left_to_library = batch_.mode == Mode::plain;  // the layer may need time to format a finding
        return std::ranges::all_of(logs, [&](const RankLog* log) {
            if (log->finalizing) return true;
            return left_to_library && log->cases.size() == current_case_ && log->cases.back().ready;
        });
    }

    const Batch& batch_;
    RankLogReader log_reader_;
    std::filesystem::path lease_file_;
    double timeout_factor_;
    Seconds hang_timeout_;
    Clock::time_point last_change_ = Clock::now();
    std::size_t current_case_ = 0;
    int max_setup_idle_rounds_ = 0;
    bool has_stopped_ = false;
};

std::string describe_launch_failure(const Batch& batch, const Logs& logs, const ProcessResult& process,
                                    const std::filesystem::path& directory) {
    const int ranks = batch.cases.front()->ranks;
    std::string output = process.errors + process.output;
    for (const RankLog* log : logs) {
        if (log->world_size != 0 && log->world_size != ranks) {
            return fmt::format("{} was asked for {} ranks but started a world of {}: it is not the launcher of {}.",
                               batch.mpi->launcher.string(), ranks, log->world_size, batch.mpi->version);
        }
        output += log->prologue.output;
    }
    if (!have_all_ranks_started(logs, ranks) || count_started_cases(logs) == 0) {
        return fmt::format("{} did not start {} working ranks (status {}).\n{}", batch.mpi->launcher.string(), ranks,
                           process.status, output);
    }
    if (batch.mode == Mode::safe && std::ssize(read_layer_log(directory).world_sizes) != ranks) {
        return fmt::format("The layer did not start on every rank.\n{}{}", process.errors, process.output);
    }
    return {};
}

// Runs the launcher, then marks the log of each rank that still holds its flock, and so is still alive. The supervisor
// would otherwise kill those ranks unrecorded.
Command make_surviving_rank_check(const std::filesystem::path& directory, double timeout_factor) {
    constexpr const char* script = R"(directory=$1 wait=$2; shift 2; "$@"; status=$?
for log in "$directory"/*.log; do
  [ -f "$log" ] && flock -s -w "$wait" -E 99 "$log" true
  if [ $? = 99 ]; then echo '[mpisafe-cases ?] outlived' >>"$log"; wait=0; fi
done
exit $status)";
    return {"/bin/sh", "-c",      script,
            "sh",      directory, fmt::format("{:.2f}", rank_exit_timeout.count() * timeout_factor)};
}

}  // namespace

std::string Observation::find_first(std::string RankRecord::*field) const {
    for (const RankRecord& record : ranks) {
        if (!(record.*field).empty()) return record.*field;
    }
    return {};
}

Job make_batch_job(const Batch& batch) {
    Job job{.command = {batch.mpi->get_built_file(batch.cases.front()->get_program_name())},
            .ranks = batch.cases.front()->ranks,
            .mode = batch.mode};
    if (batch.checker != nullptr) batch.checker->apply_to(job);
    for (const CaseInfo* entry : batch.cases) job.command.push_back(entry->id);
    if (batch.mode == Mode::safe && batch.cases.front()->strict) job.variables["MPISAFE_STRICT"] = "1";
    job.fault_tolerant = batch.cases.front()->fault_tolerant;
    return job;
}

LaunchResult run_batch(const Batch& batch, const std::filesystem::path& log_root, double timeout_factor,
                       double hang_timeout) {
    const TemporaryDirectory directory(log_root);
    LaunchMonitor monitor(batch, directory.path(), timeout_factor, hang_timeout);
    Job job = make_batch_job(batch);
    job.command.insert(job.command.end(), {"--log", directory.path()});
    if (batch.mode == Mode::safe) job.variables["MPISAFE_FINDINGS_DIR"] = directory.path();
    if (batch.cases.front()->ends_job)
        job.launcher_wrapper = make_surviving_rank_check(directory.path(), timeout_factor);
    job.process_options.temporary_directories = {directory.path()};
    job.process_options.should_continue = [&](const ProcessResult&) { return monitor.should_continue(); };
    const ProcessResult process = launch(*batch.mpi, job);

    const Logs logs = monitor.read_final_logs();
    LaunchResult launch_result{.launch_failure = describe_launch_failure(batch, logs, process, directory.path())};
    if (!launch_result.launch_failure.empty()) return launch_result;
    launch_result.other_output = process.errors + process.output;
    for (const RankLog* log : logs) launch_result.other_output += log->prologue.output;

    launch_result.cases.resize(count_reliable_cases(batch, logs));
    for (std::size_t index = 0; index < launch_result.cases.size(); ++index) {
        for (const RankLog* log : logs) {
            launch_result.cases[index].ranks.push_back(index < log->cases.size() ? log->cases[index] : RankRecord{});
        }
    }
    if (launch_result.cases.size() < count_started_cases(logs)) return launch_result;
    // A rank continues only when all ranks have ended the case, so only the last started case can be incomplete.
    const bool has_reached_finalize =
        std::ranges::any_of(logs, [](const RankLog* log) { return log->finalizing || log->exited; });
    if (has_reached_finalize && std::ranges::all_of(launch_result.cases.back().ranks, &RankRecord::ended)) {
        launch_result.epilogue.emplace();
        for (const RankLog* log : logs) {
            launch_result.epilogue->ranks.push_back(log->epilogue);
            launch_result.epilogue->ranks.back().ended = log->exited;
        }
        if (process.succeeded() && std::ranges::all_of(logs, &RankLog::exited)) return launch_result;
    }
    Observation& last = launch_result.epilogue ? *launch_result.epilogue : launch_result.cases.back();
    last.termination = monitor.has_stopped() ? Termination::hung : Termination::died;
    if (!monitor.has_stopped()) {
        last.status = process.status;
        last.launcher_output = process.errors + process.output;
    }
    return launch_result;
}

}  // namespace mpisafe
