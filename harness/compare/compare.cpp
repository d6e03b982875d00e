#include "harness/compare/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "harness/results/result_files.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace fs = std::filesystem;
namespace {

// One run's rows, indexed by a key that is the same in both runs.
struct ResultSet {
    struct Key {
        std::string id;
        std::string mpi;
        std::string variant;
        bool operator<(const Key& other) const {
            return std::tie(id, mpi, variant) < std::tie(other.id, other.mpi, other.variant);
        }
    };

    explicit ResultSet(const fs::path& source) {
        if (!fs::is_directory(source)) {
            read_rows(source);
            return;
        }
        const std::array files{source / "conformance.json", source / "bench.json"};
        if (!fs::exists(files[0]) && !fs::exists(files[1])) {
            throw UserError(fmt::format("'{}' contains neither conformance.json nor bench.json", source.string()));
        }
        for (const fs::path& file : files) {
            if (fs::exists(file)) read_rows(file);
        }
    }

    void read_rows(const fs::path& file) {
        Json document = read_results(file);
        if (document["complete"] == false) fmt::print("note: '{}' is of a run that did not finish\n", file.string());
        const Json& environment = document["environment"];
        for (const Json& mpi : environment.is_object() ? environment.value("mpis", Json::array()) : Json::array()) {
            if (mpi.contains("name") && mpi.contains("version")) versions[mpi["name"]] = mpi["version"];
        }
        std::size_t row_number = 0;
        for (Json& row : document["results"]) {
            ++row_number;
            try {
                if (row.contains("details")) row.update(document.at("details").at(row["details"].get<std::size_t>()));
                find_changes(row, row, {});  // validates every field that the comparison reads
                const Key key = make_key(row);
                mpis.insert(key.mpi);
                rows.emplace(key, std::move(row));
            } catch (const Json::exception&) {
                throw UserError(fmt::format("'{}' is malformed: result {} lacks a field, or has one of the wrong type",
                                            file.string(), row_number));
            }
        }
    }

    static Key make_key(const Json& row) {
        if (row.contains("case")) return {row.at("case"), row.at("mpi"), row.at("mode")};
        return {
            row.at("benchmark"), row.at("mpi"),
            fmt::format("{} transport, {} ranks", row.at("transport").get<std::string>(), row.at("ranks").get<int>())};
    }

    static std::vector<Change> find_changes(const Json& old_row, const Json& new_row, const Tolerance& tolerance) {
        return old_row.contains("case") ? find_outcome_changes(old_row, new_row)
                                        : find_timing_changes(old_row, new_row, tolerance);
    }

    std::map<Key, Json> rows;
    std::set<std::string> mpis;
    std::map<std::string, std::string> versions;

    // Keeps only the rows of the library `name`.
    void select_mpi(const std::string& name, const fs::path& source) {
        if (name.empty()) return;
        if (!mpis.contains(name)) {
            throw UserError(fmt::format("'{}' has no MPI '{}', only {}", source.string(), name, fmt::join(mpis, ", ")));
        }
        mpis = {name};
        std::erase_if(rows, [&](const auto& entry) { return entry.first.mpi != name; });
    }
};

}  // namespace

int compare_results(const CompareOptions& options) {
    ResultSet before(options.old_results);
    ResultSet after(options.new_results);
    before.select_mpi(options.old_mpi, options.old_results);
    after.select_mpi(options.new_mpi, options.new_results);
    // Two releases of one library are usually built under two names.
    const bool is_renamed = before.mpis.size() == 1 && after.mpis.size() == 1 && before.mpis != after.mpis;
    if (is_renamed) fmt::print("note: comparing {} with {}\n", *before.mpis.begin(), *after.mpis.begin());
    for (const std::string& name : after.mpis) {
        const std::string& old_version = before.versions[is_renamed ? *before.mpis.begin() : name];
        const std::string& new_version = after.versions[name];
        if (!old_version.empty() && !new_version.empty() && old_version != new_version)
            fmt::print("note: {} -> {}\n", old_version, new_version);
    }

    std::map<Trend, std::vector<std::string>> lines;
    std::size_t common_count = 0;
    for (const auto& [key, new_row] : after.rows) {
        const auto old_row = before.rows.find({key.id, is_renamed ? *before.mpis.begin() : key.mpi, key.variant});
        if (old_row == before.rows.end()) continue;
        ++common_count;
        for (const Change& change : ResultSet::find_changes(old_row->second, new_row, options.tolerance)) {
            lines[change.trend].push_back(fmt::format("{} ({}, {}): {}", key.id, key.mpi, key.variant, change.text));
        }
    }
    if (common_count == 0) {
        throw UserError(fmt::format("'{}' and '{}' have no case or benchmark in common", options.old_results.string(),
                                    options.new_results.string()));
    }

    // Regressions are printed last, so that they stay on the screen.
    for (const auto& [trend, label] : {std::pair{Trend::change, "changed"},
                                       {Trend::improvement, "improvement"},
                                       {Trend::regression, "regression"}}) {
        for (const std::string& line : lines[trend]) fmt::print("{:<12}{}\n", label, line);
    }
    fmt::print("{} results compared: {} worse, {} better, {} otherwise changed", common_count,
               lines[Trend::regression].size(), lines[Trend::improvement].size(), lines[Trend::change].size());
    if (before.rows.size() > common_count) fmt::print("; {} only in the old run", before.rows.size() - common_count);
    if (after.rows.size() > common_count) fmt::print("; {} only in the new run", after.rows.size() - common_count);
    fmt::print("\n");
    return lines[Trend::regression].empty() ? 0 : 1;
}

}  // namespace mpisafe
