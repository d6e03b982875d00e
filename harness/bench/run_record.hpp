// The rows and launches of one run of the benchmarks. Each is appended to a journal immediately, so that even a
// killed run can resume; rewriting bench.json that often would disturb the timings.
#pragma once

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "harness/bench/plan.hpp"
#include "harness/support/json.hpp"

namespace mpisafe {

class RunRecord {
public:
    // With `resume`, keeps those planned rows of the previous run in `directory` whose fingerprint is unchanged.
    // Throws UserError.
    RunRecord(std::filesystem::path directory, const Plan& plan, Json environment, bool resume);

    [[nodiscard]] bool has_row(const Mpi& mpi, const Sweep& sweep, const std::string& id) const;
    void add_row(const Mpi& mpi, const Sweep& sweep, const std::string& id, const Json& measurement);

    // The entry, as in results/bench.schema.json, says "interrupted" until its status is set.
    Json& add_launch(const Mpi& mpi, const Sweep& sweep, const Job& job);
    Json& get_last_launch() { return launches_.back(); }

    [[nodiscard]] std::size_t get_planned_count() const { return rows_.size(); }
    [[nodiscard]] std::size_t get_measured_count() const { return measured_count_; }
    [[nodiscard]] bool is_complete() const;
    // In the order of the plan.
    [[nodiscard]] Json get_rows() const;

    // Writes bench.json and bench.csv, which replace the journal.
    void save();
    // Removes the journal.
    void discard();

private:
    void load_previous_run();
    void store_row(Json row);
    void append_to_journal(const Json& line);

    std::filesystem::path directory_;
    Json header_;
    std::map<std::string, std::size_t> row_indices_;  // in `rows_`, by key
    std::vector<Json> rows_;                          // null until measured
    std::size_t measured_count_ = 0;
    Json launches_ = Json::array();
    std::size_t previous_launch_count_ = 0;
    std::ofstream journal_;
};

}  // namespace mpisafe
