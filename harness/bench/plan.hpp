// Which benchmarks run on which transport and rank count.
#pragma once

#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <vector>

#include "bench/core/tags.hpp"
#include "bench/sampling/rounds.hpp"
#include "harness/config/checker.hpp"
#include "harness/launch/job.hpp"
#include "harness/support/json.hpp"

namespace mpisafe {

enum class BenchmarkProgram { messages, startup, typed, groups };

// One line of a program's `--names --json`.
struct BenchmarkInfo {
    std::string id;
    BenchmarkProgram program = BenchmarkProgram::messages;
    std::set<std::string> tags{};  // bench/core/tags.hpp
    Json fields{};                 // the fields of its row that need no measurement
};
using Benchmarks = std::vector<BenchmarkInfo>;

// Benchmarks that share a launch, and therefore a program.
struct Sweep {
    Transport transport = Transport::native;
    int ranks = 2;
    Benchmarks benchmarks{};   // in the program's order
    std::vector<int> sizes{};  // if not empty, the benchmarks were listed at these sizes
    bench::Sampling sampling{};
    const Checker* checker = nullptr;  // timed in place of the layer

    [[nodiscard]] BenchmarkProgram get_program() const { return benchmarks.front().program; }
    [[nodiscard]] std::vector<std::string> get_ids() const;
    // Neither a checker nor the layer's start-up can be switched on and off inside a launch.
    [[nodiscard]] bool needs_interleaved_launches() const {
        return checker != nullptr || get_program() == BenchmarkProgram::startup;
    }
    [[nodiscard]] const char* get_transport_name() const { return transport == Transport::tcp ? "tcp" : "default"; }
    [[nodiscard]] std::string get_row_id(const std::string& id) const {
        return checker == nullptr ? id : "checker/" + checker->name + '/' + id;
    }
};

using Plan = std::vector<std::pair<const Mpi*, Sweep>>;

Benchmarks select_by_tag(Benchmarks benchmarks, const char* tag);

// A copy of `mixed` for each program that has some of its benchmarks. The group program's copy has `group_ranks` ranks.
std::vector<Sweep> split_by_program(const Sweep& mixed, int group_ranks);

// The built-in plan. Every benchmark, or every quick one, runs over the library's default transport. Tags select those
// that run again over TCP, or on more ranks.
std::vector<Sweep> plan_sweeps(Benchmarks benchmarks, bool quick, int core_count, int group_ranks);

}  // namespace mpisafe
