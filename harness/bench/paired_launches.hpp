// Launches a benchmark program that times all variants in one launch, and collects its rows.
#pragma once

#include <filesystem>
#include <span>

#include "harness/bench/run_record.hpp"
#include "harness/support/progress.hpp"

namespace mpisafe {

// What every launch of a run needs.
struct BenchmarkContext {
    RunRecord& record;
    Progress& progress;
    std::filesystem::path temporary_directory;  // visible to rank 0
    Seconds hang_timeout;                       // a launch that finishes no benchmark for this long has hung

    // A new path for a program's --rows_out.
    [[nodiscard]] std::filesystem::path make_rows_path();
    // Prints the failure, and marks the last launch as hung or failed. `reason` applies if its exit status was 0.
    void record_failure(const std::string& title, const ProcessResult& result, std::string_view reason,
                        const std::vector<std::string>& missing) const;

    int file_count = 0;
};

// After a crash or hang, continues with the next benchmark. Throws Interrupted, and keeps the rows measured so far.
void run_paired_launches(BenchmarkContext& context, const Mpi& mpi, const Sweep& sweep);

}  // namespace mpisafe
