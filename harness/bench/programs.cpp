#include "harness/bench/programs.hpp"

#include <fmt/format.h>

#include <array>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "harness/results/result_files.hpp"
#include "harness/suite/fingerprint.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace {

// Indexed by BenchmarkProgram.
constexpr std::array program_files{"mpisafe-bench", "mpisafe-bench-startup", "mpisafe-bench-typed",
                                   "mpisafe-bench-groups"};

std::filesystem::path get_program_path(const Mpi& mpi, BenchmarkProgram program) {
    return mpi.get_built_file(program_files.at(static_cast<std::size_t>(program)));
}

// Names each series once, as in a/bytes:(8|16), to stay within the limits of a command and of a regular expression.
std::string make_filter_regex(std::span<const std::string> ids) {
    std::string alternatives;
    std::string series;
    for (const std::string& id : ids) {
        const std::string prefix = id.substr(0, id.rfind(':') + 1);
        alternatives += prefix == series ? "|" : (series.empty() ? "" : ")|") + prefix + '(';
        alternatives += id.substr(prefix.size());
        series = prefix;
    }
    return "^(" + alternatives + "))/";
}

void add_sizes_argument(Command& command, const std::vector<int>& sizes) {
    if (!sizes.empty()) command.push_back(fmt::format("--sizes={}", fmt::join(sizes, ",")));
}

}  // namespace

Benchmarks list_benchmarks(const Mpi& mpi, int group_ranks, const std::vector<int>& sizes) {
    Benchmarks benchmarks;
    for (std::size_t index = 0; index < program_files.size(); ++index) {
        const auto program = static_cast<BenchmarkProgram>(index);
        Command command{get_program_path(mpi, program), "--names", std::to_string(group_ranks), "--json"};
        add_sizes_argument(command, sizes);
        const ProcessResult result = run_process(command, {}, {.timeout = Seconds{60}});
        if (!result.succeeded()) {
            throw UserError(fmt::format("'{}' does not start: {}", command.front(),
                                        result.errors.substr(0, result.errors.find('\n'))));
        }
        std::istringstream lines(result.output);
        for (std::string line; std::getline(lines, line);) {
            // A library may print to standard output while it is loaded.
            if (!line.starts_with('{')) continue;
            Json fields = Json::parse(line);
            BenchmarkInfo benchmark{fields.at("benchmark"), program, fields.at("tags")};
            fields.erase("tags");
            benchmark.fields = std::move(fields);
            benchmarks.push_back(std::move(benchmark));
        }
    }
    return benchmarks;
}

std::string compute_fingerprint(const Mpi& mpi, const Checker* checker, const Json& environment) {
    // Excludes the host name, because a batch job that resumes may get another node.
    const std::string machine = format_json(Json::array({environment.at("cpu"), environment.at("settings")}));
    std::vector<std::string> files(program_files.begin(), program_files.end());
    files.emplace_back("libmpisafe.so");
    return compute_launch_fingerprint(mpi, {.command = {"bench"}, .profile = LaunchProfile::timing}, checker, files,
                                      machine);
}

Job make_job(const Mpi& mpi, const Sweep& sweep) {
    const bool is_typed = sweep.get_program() == BenchmarkProgram::typed;
    Job job{.command = {get_program_path(mpi, sweep.get_program())},
            .ranks = sweep.ranks,
            .mode = is_typed ? Mode::plain : Mode::safe,
            .profile = LaunchProfile::timing,
            .transport = sweep.transport};
    if (is_typed && sweep.transport == Transport::tcp) {  // regardless of the MPI library's own transport
        job.variables["UCX_TLS"] = "self,tcp";
        if (!may_span_hosts(mpi)) job.variables["UCX_NET_DEVICES"] = "lo";
    }
    return job;
}

void add_benchmark_arguments(Job& job, const Sweep& sweep, std::span<const std::string> ids,
                             const std::filesystem::path& file) {
    job.command.insert(job.command.end(),
                       {"--benchmark_filter=" + make_filter_regex(ids), "--rows_out=" + file.string(), "--quiet",
                        fmt::format("--precision={}", sweep.sampling.precision_percent),
                        fmt::format("--time_limit={}", sweep.sampling.seconds),
                        "--benchmark_min_time=0.000001"});  // only --precision and --time_limit end sampling
    add_sizes_argument(job.command, sweep.sizes);
}

Json make_launch_fields(const Mpi& mpi, const Sweep& sweep) {
    Json fields{{"mpi", mpi.name}, {"transport", sweep.get_transport_name()}, {"ranks", sweep.ranks}};
    if (sweep.checker != nullptr) fields["checker"] = sweep.checker->name;
    return fields;
}

std::string format_sweep_title(const Mpi& mpi, const Sweep& sweep) {
    return fmt::format("{}{}, {} transport, {} ranks", mpi.name,
                       sweep.checker != nullptr ? " under " + sweep.checker->name : "", sweep.get_transport_name(),
                       sweep.ranks);
}

bool needs_layer(const Json& row) { return row.at("family") == "point-to-point" || row.at("family") == "group"; }

std::vector<Json> RowReader::read_new_rows() {
    std::vector<Json> rows;
    std::ifstream lines(file_);
    lines.seekg(offset_);
    // A line without its newline is still being written.
    for (std::string line; std::getline(lines, line) && !lines.eof(); offset_ = lines.tellg()) {
        rows.push_back(Json::parse(line));
    }
    return rows;
}

}  // namespace mpisafe
