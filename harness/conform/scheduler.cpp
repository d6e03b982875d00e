#include "harness/conform/scheduler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <utility>

namespace mpisafe {
namespace {

// An erroneous case leaks its communicators, and MPICH has about 2,000 context ids.
constexpr std::size_t max_batch_size = 100;
// One launch failure may be transient. After this many in a row, the remaining batches are not launched.
constexpr std::size_t max_launch_attempts = 2;
// Checkpoints take at most 1/50 of the run's time.
constexpr std::chrono::seconds checkpoint_interval{5};
constexpr int work_per_checkpoint = 50;

// Ranks busy-wait, so parallel launches help only if each has its own cores.
int get_parallel_launch_count(bool spans_hosts) {
    return spans_hosts ? 1 : std::clamp(get_available_core_count() / 4, 1, 8);
}

Batch slice_batch(const Batch& batch, std::size_t first, std::size_t last) {
    const auto begin = batch.cases.begin();
    return {batch.mpi,
            batch.mode,
            {begin + static_cast<std::ptrdiff_t>(first), begin + static_cast<std::ptrdiff_t>(last)},
            batch.checker};
}

// A checker may print on any stream, up to its exit. Only a match of checker.pattern is a finding.
void record_checker_findings(const Checker& checker, LaunchResult& launch_result) {
    Observation& observation = launch_result.cases.front();
    for (std::size_t rank = 0; rank < observation.ranks.size(); ++rank) {
        RankRecord& record = observation.ranks[rank];
        if (launch_result.epilogue) record.output += launch_result.epilogue->ranks[rank].output;
        record.checker_error = checker.extract_finding(record.output);
        record.checker_warning.clear();
    }
    const std::string finding = checker.extract_finding(launch_result.other_output);
    if (finding.empty() || !observation.find_first(&RankRecord::checker_error).empty()) return;
    observation.ranks.front().checker_error = finding;
    observation.launcher_output = launch_result.other_output;
}

// A leak is reported only in MPI_Finalize, so the epilogue counts as part of the case.
void merge_epilogue(LaunchResult& launch_result) {
    if (!launch_result.epilogue) return;
    Observation& observation = launch_result.cases.front();
    Observation termination = *std::exchange(launch_result.epilogue, std::nullopt);
    for (std::size_t rank = 0; rank < termination.ranks.size(); ++rank) {
        for (const auto field : {&RankRecord::checker_error, &RankRecord::checker_warning, &RankRecord::error,
                                 &RankRecord::wrong, &RankRecord::overrun, &RankRecord::unsupported}) {
            if (!(observation.ranks[rank].*field).empty())
                termination.ranks[rank].*field = observation.ranks[rank].*field;
        }
        termination.ranks[rank].output.insert(0, observation.ranks[rank].output);
    }
    observation = std::move(termination);
}

// Under the layer, a failure that depends on previous cases is still a defect, so it is kept.
Row merge_recheck(Row alone, Row shared) {
    if (alone.mode == Mode::safe && shared.failure && !alone.failure) {
        shared.alone_outcome = alone.result.outcome;
        return shared;
    }
    if (shared.result.outcome != alone.result.outcome) alone.shared_outcome = shared.result.outcome;
    return alone;
}

// The worst repeat represents the row.
Row merge_repeats(const std::vector<const Row*>& repeats) {
    Row row = **std::ranges::max_element(repeats, {}, [](const Row* repeat) {
        return std::tuple(repeat->failure, !repeat->known_failure.empty(), repeat->result.outcome);
    });
    for (const Row* repeat : repeats) ++row.flaky[std::string(to_string(repeat->result.outcome))];
    if (row.flaky.size() == 1) row.flaky.clear();
    return row;
}

}  // namespace

void Scheduler::add(const RunConfiguration& configuration, const std::vector<const CaseInfo*>& cases) {
    total_ += cases.size() * settings_.repeats;
    spans_hosts_ = spans_hosts_ || may_span_hosts(*configuration.mpi);
    std::vector<Batch> batches;
    std::map<std::tuple<bool, int, bool>, std::size_t> open_batches;
    for (const CaseInfo* entry : cases) {
        const Batch single{configuration.mpi, configuration.mode, {entry}, configuration.checker};
        if (!entry->missing.empty()) {
            rows_.insert(rows_.end(), settings_.repeats,
                         make_row(single, *entry,
                                  {.outcome = Outcome::unsupported, .output = "The library lacks " + entry->missing}));
            continue;
        }
        const std::tuple kind{entry->is_legal(), entry->ranks, entry->uses_typed_api()};
        const bool can_share_launch =
            !entry->needs_own_launch && !settings_.isolate && configuration.checker == nullptr;
        const auto open = open_batches.find(kind);
        if (can_share_launch && open != open_batches.end() && batches[open->second].cases.size() < max_batch_size) {
            batches[open->second].cases.push_back(entry);
            continue;
        }
        if (can_share_launch) open_batches[kind] = batches.size();
        batches.push_back(single);
    }
    for (const Batch& batch : batches) queue_.insert(queue_.end(), settings_.repeats, {batch});
}

void Scheduler::add_previous_row(Row row) {
    update_failure_status(row);
    previous_rows_.push_back(std::move(row));
}

void Scheduler::run(const std::filesystem::path& log_root, const Checkpoint& checkpoint) {
    next_checkpoint_ = Clock::now() + checkpoint_interval;
    Progress progress("conform", total_);
    std::vector<std::future<void>> workers(get_parallel_launch_count(spans_hosts_));
    for (auto& worker : workers)
        worker = std::async(std::launch::async, [&] { run_worker(log_root, progress, checkpoint); });
    for (auto& worker : workers) worker.get();
    progress.update(rows_.size());
}

void Scheduler::run_worker(const std::filesystem::path& log_root, Progress& progress, const Checkpoint& checkpoint) {
    std::unique_lock lock(mutex_);
    while (!queue_.empty()) {
        const Task next = std::move(queue_.front());
        queue_.pop_front();
        const Batch& batch = next.batch;
        progress.update(rows_.size(), fmt::format("{} {} {}", batch.mpi->name,
                                                  batch.get_configuration().get_mode_name(), batch.cases.front()->id));
        auto& failures = failed_launches_[{batch.get_configuration(), batch.cases.front()->ranks}];
        if (failures.size() >= max_launch_attempts) {
            record_failed_launch(next, failures.back());
            continue;
        }
        lock.unlock();
        const double timeout_factor =
            settings_.timeout_factor * (batch.checker != nullptr ? batch.checker->timeout_factor : 1);
        LaunchResult launch_result = run_batch(batch, log_root, timeout_factor, settings_.hang_timeout);
        lock.lock();
        if (launch_result.launch_failure.empty()) {
            failures.clear();
            if (batch.cases.front()->leaks) merge_epilogue(launch_result);
            if (batch.checker != nullptr) record_checker_findings(*batch.checker, launch_result);
            record_results(next, launch_result);
        } else {
            failures.push_back(launch_result.launch_failure);
            queue_.push_front(next);
        }
        if (const Clock::time_point now = Clock::now(); now > next_checkpoint_) {
            checkpoint(get_rows());
            next_checkpoint_ = now + checkpoint_interval + work_per_checkpoint * (Clock::now() - now);
        }
    }
}

void Scheduler::record_failed_launch(const Task& task, const std::string& message) {
    for (const CaseInfo* entry : task.batch.cases) {
        rows_.push_back(
            make_row(task.batch, *entry, {.outcome = Outcome::launch_failed, .output = truncate_output(message)}));
    }
}

void Scheduler::record_results(const Task& task, const LaunchResult& launch_result) {
    const Batch& batch = task.batch;
    const std::size_t count = batch.cases.size();
    const CaseInfo& first = *batch.cases.front();

    // MPI_Finalize must also succeed after legal cases. Bisection finds the case that broke it.
    std::optional<CaseResult> failed_epilogue;
    if (first.is_legal() && launch_result.epilogue) {
        if (CaseResult termination = classify_outcome(first, *launch_result.epilogue);
            termination.outcome != Outcome::pass)
            failed_epilogue = termination;
    }
    if (failed_epilogue && count > 1) {
        queue_.push_front({slice_batch(batch, count / 2, count)});
        queue_.push_front({slice_batch(batch, 0, count / 2)});
        return;
    }

    if (launch_result.cases.size() < count) queue_.push_front({slice_batch(batch, launch_result.cases.size(), count)});
    for (std::size_t index = 0; index < launch_result.cases.size(); ++index) {
        const CaseInfo& entry = *batch.cases[index];
        CaseResult result = classify_outcome(entry, launch_result.cases[index]);
        if (failed_epilogue && result.outcome == Outcome::pass) result = *failed_epilogue;
        Row row = make_row(batch, entry, std::move(result));

        const Outcome outcome = row.result.outcome;
        const bool needs_recheck = row.failure || outcome == Outcome::crash;
        if (needs_recheck && index > 0) {
            for (std::size_t before = 0; before < index; ++before) row.after.push_back(batch.cases[before]->id);
            queue_.push_front({slice_batch(batch, index, index + 1), std::move(row)});
            continue;
        }
        rows_.push_back(task.row_to_recheck ? merge_recheck(std::move(row), *task.row_to_recheck) : std::move(row));
    }
}

Row Scheduler::make_row(const Batch& batch, const CaseInfo& entry, CaseResult result) const {
    Row row{&entry, batch.mpi, batch.mode, std::move(result)};
    row.checker = batch.checker;
    update_failure_status(row);
    return row;
}

void Scheduler::update_failure_status(Row& row) const {
    // An external checker is scored, but does not fail the run.
    if (row.checker != nullptr && row.result.outcome != Outcome::launch_failed) return;
    if (!is_failure(*row.entry, row.mode, row.result)) return;
    row.known_failure = known_.find_reason(row);
    row.failure = row.known_failure.empty();
}

std::vector<Row> Scheduler::get_rows() const {
    std::map<std::pair<const CaseInfo*, RunConfiguration>, std::vector<const Row*>> repeats_by_row;
    for (const Row& row : rows_) repeats_by_row[{row.entry, row.get_configuration()}].push_back(&row);
    std::vector<Row> merged = previous_rows_;
    for (const auto& [cell, repeats] : repeats_by_row) {
        if (std::ssize(repeats) == settings_.repeats) merged.push_back(merge_repeats(repeats));
    }
    std::ranges::sort(merged, {},
                      [](const Row& row) { return std::tie(row.entry->id, row.mpi, row.checker, row.mode); });
    return merged;
}

}  // namespace mpisafe
