// Benchmarks as lines of JSON: the rows of bench.json (results/bench.schema.json), and the output of --names --json.
#pragma once

#include <fstream>
#include <string>

#include "bench/core/coordinator.hpp"
#include "bench/core/launch_info.hpp"
#include "bench/core/registry.hpp"

namespace mpisafe::bench {

// The row fields that need no measurement, and "tags".
std::string format_listing(const Benchmark& benchmark);

// False for a local group call even in an oversubscribed job, because the workers sleep during it.
bool is_oversubscribed(const Benchmark& benchmark, const LaunchInfo& launch);

class RowWriter {
public:
    RowWriter(std::string path, LaunchInfo launch);

    // Flushes, so that the row survives a later crash or hang.
    void write(const Benchmark& benchmark, const Samples& samples);

private:
    void throw_if_failed() const;

    std::string path_;
    LaunchInfo launch_;
    std::ofstream file_;
};

}  // namespace mpisafe::bench
