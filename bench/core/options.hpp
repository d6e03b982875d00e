// The command line of a benchmark program. Every rank parses it before MPI_Init.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/sampling/rounds.hpp"

namespace mpisafe::bench {

struct Options {
    Sampling sampling;
    std::vector<int> sizes;  // ascending; if not empty, they replace each series' own
    std::optional<std::string> rows_path;
    bool quiet = false;
    bool unpaired = false;
    bool threads = false;
    bool list_names = false;
    bool list_as_json = false;
    int listed_world_size = 0;
    std::vector<std::string> google_benchmark_arguments;  // argv[0], and every argument not recognized here
    std::string help;
};

// On an invalid value, prints an error and returns nothing.
std::optional<Options> parse_options(const std::vector<std::string>& arguments, const std::string& program_name,
                                     const std::string& description);

}  // namespace mpisafe::bench
