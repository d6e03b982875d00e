#include "harness/bench/sweep_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "bench/sampling/sizes.hpp"
#include "harness/bench/bench.hpp"
#include "harness/bench/memory.hpp"
#include "harness/bench/programs.hpp"
#include "harness/config/toml_file.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace {

using Strings = std::vector<std::string>;

// The last three are the typed API's payloads. A benchmark with any other datatype counts as "basic".
const Strings datatype_names{"basic", "strided", "struct", "nested", "simple", "record", "compound"};

// The number at the start of `text`, or 0, and the suffix after it.
std::pair<int, std::string> split_number_prefix(const std::string& text) {
    int number = 0;
    const char* const end = text.data() + text.size();
    const char* const suffix = std::from_chars(text.data(), end, number).ptr;
    return {number, std::string(std::find_if(suffix, end, [](char c) { return c != ' '; }), end)};
}

std::string get_datatype(const BenchmarkInfo& benchmark) {
    for (const char* key : {"datatype", "pattern"}) {  // "strided" also selects the groups of that shape
        std::string value = benchmark.fields.at(key);
        if (std::ranges::count(datatype_names, value) > 0) return value;
    }
    return "basic";
}

// The buffers of a window on both ranks, and the copies that they are validated against.
double estimate_window_memory(const BenchmarkInfo& benchmark) {
    return 4 * benchmark.fields.at("window").get<double>() * benchmark.fields.at("bytes").get<double>();
}

class SweepTable {
public:
    explicit SweepTable(const TomlTable& table) : table_(table) {}

    void add_to(Plan& plan, const std::vector<Mpi>& mpis, const std::function<int(const Mpi&)>& group_ranks) const {
        const Strings names = read_libraries();
        const Strings transports = read_choices("transports", {"default", "tcp"}, {"default"});
        const std::set<int> rank_counts = read_rank_counts();
        Sweep mixed{.sizes = read_sizes(), .sampling = read_sampling()};
        Benchmarks selected;
        for (const Mpi& mpi : mpis) {
            if (std::ranges::count(names, mpi.name) == 0) continue;
            mixed.benchmarks = select_benchmarks(list_benchmarks(mpi, group_ranks(mpi), mixed.sizes));
            selected.insert(selected.end(), mixed.benchmarks.begin(), mixed.benchmarks.end());
            for (const std::string& transport : transports) {
                mixed.transport = transport == "tcp" ? Transport::tcp : Transport::native;
                for (const int count : rank_counts) {
                    mixed.ranks = count;
                    if (!may_span_hosts(mpi)) require_memory(mixed);
                    for (const Sweep& sweep : split_by_program(mixed, group_ranks(mpi))) plan.emplace_back(&mpi, sweep);
                }
            }
        }
        if (std::ranges::any_of(mpis, [&](const Mpi& mpi) { return std::ranges::count(names, mpi.name) > 0; }))
            require_matches(selected);
    }

private:
    [[nodiscard]] Strings read_choices(std::string_view key, const Strings& allowed,
                                       const Strings& default_value) const {
        const Strings values = table_.get_scalar_list(key);
        for (const std::string& text : values) {
            if (std::ranges::count(allowed, text) > 0) continue;
            table_.throw_error(
                key, fmt::format("'{}' contains '{}'; the valid values are {}", key, text, fmt::join(allowed, ", ")));
        }
        return values.empty() ? default_value : values;
    }

    [[nodiscard]] Strings read_libraries() const {
        return read_choices("libraries", select_mpis_with_benchmarks({}), select_mpis_with_benchmarks({}));
    }

    [[nodiscard]] Strings read_filters() const {
        const Strings given = table_.get_scalar_list("benchmarks");
        return given.empty() ? Strings{"latency", "bandwidth"} : given;
    }

    [[nodiscard]] Benchmarks select_benchmarks(Benchmarks benchmarks) const {
        const Strings patterns = read_filters();
        const Strings datatypes = read_choices("datatypes", datatype_names, datatype_names);
        std::erase_if(benchmarks, [&](const BenchmarkInfo& benchmark) {
            return std::ranges::count(datatypes, get_datatype(benchmark)) == 0 ||
                   std::ranges::none_of(
                       patterns, [&](const std::string& filter) { return matches_filter(filter, benchmark.id); });
        });
        return benchmarks;
    }

    [[nodiscard]] std::set<int> read_rank_counts() const {
        std::set<int> counts;
        for (const std::string& text : table_.get_scalar_list("ranks")) {
            const auto [count, suffix] = split_number_prefix(text);
            if (count < 2 || !suffix.empty())
                table_.throw_error("ranks",
                                   fmt::format("'ranks' contains '{}', which is not an integer of at least 2", text));
            counts.insert(count);
        }
        return counts.empty() ? std::set{2} : counts;
    }

    [[nodiscard]] std::vector<int> read_sizes() const {
        const std::map<std::string, long long> units{{"", 1}, {"B", 1}, {"KiB", 1 << 10}, {"MiB", 1 << 20}};
        std::set<int> sizes;
        for (const std::string& text : table_.get_scalar_list("sizes")) {
            const auto [number, unit] = split_number_prefix(text);
            if (!units.contains(unit)) {
                table_.throw_error(
                    "sizes",
                    fmt::format("the size '{}' is not a whole number of bytes, KiB or MiB, as in \"64 KiB\"", text));
            }
            const long long bytes = number * units.at(unit);
            if (!bench::is_allowed_size(bytes))
                table_.throw_error("sizes", fmt::format("the size '{}' is not {}", text, bench::allowed_sizes));
            sizes.insert(static_cast<int>(bytes));
        }
        return {sizes.begin(), sizes.end()};
    }

    [[nodiscard]] bench::Sampling read_sampling() const {
        const auto read_bounded = [&](const char* key, double default_value, double max_value) {
            const double value = table_.get_positive_number(key, default_value);
            if (value < least_sampling_value || value > max_value)
                table_.throw_error(key,
                                   fmt::format("'{}' must be from {} to {}", key, least_sampling_value, max_value));
            return value;
        };
        const bench::Sampling defaults;
        return {read_bounded("precision", defaults.precision_percent, widest_precision),
                read_bounded("time_limit", defaults.seconds, longest_time_limit)};
    }

    void require_memory(const Sweep& sweep) const {
        const double available = get_available_memory();
        if (estimate_rank_memory(sweep.ranks) > available)
            table_.throw_error("ranks", fmt::format("{} ranks would not fit this machine's free memory", sweep.ranks));
        for (const BenchmarkInfo& benchmark : sweep.benchmarks) {
            if (sweep.sizes.empty() || estimate_window_memory(benchmark) <= available) continue;
            table_.throw_error("sizes",
                               fmt::format("the buffers of {} would not fit this machine's free memory", benchmark.id));
        }
    }

    void require_matches(const Benchmarks& selected) const {
        const Strings datatypes = table_.get_scalar_list("datatypes");
        for (const std::string& filter : read_filters()) {
            if (std::ranges::any_of(selected,
                                    [&](const auto& benchmark) { return matches_filter(filter, benchmark.id); }))
                continue;
            table_.throw_error("benchmarks",
                               fmt::format("no benchmark{} matches '{}'; `mpisafe bench --list` shows them all",
                                           datatypes.empty() ? "" : " of these datatypes", filter));
        }
        for (const std::string& name : datatypes) {
            if (std::ranges::count(selected, name, get_datatype) > 0) continue;
            table_.throw_error("datatypes", fmt::format("none of these benchmarks sends the datatype '{}'", name));
        }
    }

    const TomlTable& table_;
};

}  // namespace

Plan read_sweeps(const std::filesystem::path& file, const std::vector<Mpi>& mpis,
                 const std::function<int(const Mpi&)>& group_ranks) {
    const TomlFile toml(file);
    const std::vector<TomlTable> tables = toml.get_table_array(
        "sweep", {"libraries", "ranks", "transports", "benchmarks", "sizes", "datatypes", "precision", "time_limit"});
    if (tables.empty()) throw UserError(fmt::format("'{}' contains no [[sweep]] table", file.string()));
    Plan plan;
    for (const TomlTable& table : tables) SweepTable(table).add_to(plan, mpis, group_ranks);
    if (plan.empty()) throw UserError(fmt::format("'{}' has no sweep for the libraries of --mpi", file.string()));
    return plan;
}

}  // namespace mpisafe
