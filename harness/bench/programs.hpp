// The interface to the benchmark programs: listing, launching, and reading their rows.
#pragma once

#include <filesystem>
#include <span>

#include "harness/bench/plan.hpp"
#include "harness/support/json.hpp"

namespace mpisafe {

// What the programs built for `mpi` list, at their own sizes if `sizes` is empty. Throws UserError.
Benchmarks list_benchmarks(const Mpi& mpi, int group_ranks, const std::vector<int>& sizes = {});

// Changes with the library, its launch command, the programs, the settings, and the layer or checker.
std::string compute_fingerprint(const Mpi& mpi, const Checker* checker, const Json& environment);

// The sweep's program, without arguments. Every program but the typed API's runs under the layer.
Job make_job(const Mpi& mpi, const Sweep& sweep);

// Makes the program measure `ids`, and append their rows to `file`.
void add_benchmark_arguments(Job& job, const Sweep& sweep, std::span<const std::string> ids,
                             const std::filesystem::path& file);

// The fields that identify the launch of a row (mpi, transport, ranks, checker), and the same as text.
Json make_launch_fields(const Mpi& mpi, const Sweep& sweep);
std::string format_sweep_title(const Mpi& mpi, const Sweep& sweep);

// Whether the layer wraps this benchmark's calls on every library, so that a row without a ratio is an error.
bool needs_layer(const Json& row);

// Reads lines of JSON, also while they are being appended.
class RowReader {
public:
    explicit RowReader(std::filesystem::path file) : file_(std::move(file)) {}

    std::vector<Json> read_new_rows();

private:
    std::filesystem::path file_;
    std::streamoff offset_ = 0;
};

}  // namespace mpisafe
