// Groups cases into launches, and reruns suspect cases in isolation.
#pragma once

#include <deque>
#include <mutex>

#include "harness/conform/conform.hpp"
#include "harness/conform/known_failures.hpp"
#include "harness/support/progress.hpp"

namespace mpisafe {

class Scheduler {
public:
    using Checkpoint = std::function<void(const std::vector<Row>&)>;

    Scheduler(const KnownFailures& known, RunSettings settings) : known_(known), settings_(settings) {}

    // The configuration's library and checker, and `cases`, must outlive the rows.
    void add(const RunConfiguration& configuration, const std::vector<const CaseInfo*>& cases);
    // Adds a row of the previous run, which stands for all its repeats.
    void add_previous_row(Row row);
    std::size_t get_previous_row_count() const { return previous_rows_.size(); }
    // Calls `checkpoint` periodically with the rows so far. After an exception, such as Interrupted, get_rows() returns
    // them.
    void run(const std::filesystem::path& log_root, const Checkpoint& checkpoint);
    // Sorted by case, library and mode. Omits rows whose repeats are not all complete.
    std::vector<Row> get_rows() const;

private:
    using Clock = std::chrono::steady_clock;
    // `row_to_recheck` is the result from the shared launch, when a case is rerun in isolation.
    struct Task {
        Batch batch;
        std::optional<Row> row_to_recheck{};
    };

    void run_worker(const std::filesystem::path& log_root, Progress& progress, const Checkpoint& checkpoint);
    void record_results(const Task& task, const LaunchResult& launch_result);
    void record_failed_launch(const Task& task, const std::string& message);
    Row make_row(const Batch& batch, const CaseInfo& entry, CaseResult result) const;
    void update_failure_status(Row& row) const;

    const KnownFailures& known_;
    RunSettings settings_;
    std::mutex mutex_;
    std::deque<Task> queue_;
    std::vector<Row> rows_;  // one for each repeat
    std::vector<Row> previous_rows_;
    std::size_t total_ = 0;
    bool spans_hosts_ = false;
    Clock::time_point next_checkpoint_{};
    // By configuration and rank count, since the last successful launch.
    std::map<std::pair<RunConfiguration, int>, std::vector<std::string>> failed_launches_;
};

}  // namespace mpisafe
