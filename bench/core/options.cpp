#include "bench/core/options.hpp"

#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdio>
#include <set>

#include "bench/sampling/sizes.hpp"

namespace mpisafe::bench {
namespace {

// CLI11 itself rejects a value with trailing characters, when it converts it.
std::string check_positive(const std::string& text) {
    const double value = std::strtod(text.c_str(), nullptr);
    return std::isfinite(value) && value > 0 ? "" : "'" + text + "' is not a positive number";
}

std::string check_size(const std::string& text) {
    return is_allowed_size(std::strtoll(text.c_str(), nullptr, 0)) ? "" : "'" + text + "' is not " + allowed_sizes;
}

}  // namespace

std::optional<Options> parse_options(const std::vector<std::string>& arguments, const std::string& program_name,
                                     const std::string& description) {
    Options options;
    std::set<int> sizes;
    CLI::App app(description, program_name);
    app.allow_extras()->set_help_flag();  // Google Benchmark handles --help, so that only rank 0 prints it
    app.option_defaults()->take_last();
    app.add_option("--rows_out", options.rows_path, "Also write each result to this file, as a line of JSON");
    app.add_flag("--quiet", options.quiet, "Print errors only");
    app.add_option("--precision", options.sampling.precision_percent, "Target half-width of each interval, in percent")
        ->check(check_positive);
    app.add_option("--time_limit", options.sampling.seconds, "Maximum sampling time per benchmark, in seconds")
        ->check(check_positive);
    app.add_option("--sizes", sizes, "Message sizes in bytes, separated by commas")->delimiter(',')->check(check_size);
    app.add_flag("--unpaired", options.unpaired, "Time MPI_x alone, for a tool that PMPI_x cannot bypass");
    app.add_flag("--threads", options.threads, "Request MPI_THREAD_MULTIPLE");
    auto* const names = app.add_flag("--names", options.list_names, "List the benchmarks without initializing MPI");
    app.add_flag("--json", options.list_as_json, "List their row fields and tags too")->needs(names);
    app.add_option("RANKS", options.listed_world_size, "The world size to list group benchmarks for")->needs(names);
    try {
        app.parse(std::vector(arguments.rbegin(), arguments.rend() - 1));  // CLI11 takes them in reverse order
    } catch (const CLI::ParseError& error) {
        std::fprintf(stderr, "%s: %s.\n", program_name.c_str(), error.what());
        return {};
    }
    options.sizes.assign(sizes.begin(), sizes.end());
    options.google_benchmark_arguments = app.remaining();
    options.google_benchmark_arguments.insert(options.google_benchmark_arguments.begin(), arguments.front());
    options.help = app.help();
    return options;
}

}  // namespace mpisafe::bench
