#include "harness/bench/run_record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/bench/complexity.hpp"
#include "harness/bench/programs.hpp"
#include "harness/bench/tables.hpp"
#include "harness/results/result_files.hpp"
#include "harness/support/files.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace {

// Lines of JSON: the header of bench.json, and then its launches and rows.
constexpr const char* journal_name = "bench.journal";

std::string make_row_key(const std::string& id, const Json& launch_fields) {
    return Json::array({id, launch_fields.at("mpi"), launch_fields.at("transport"), launch_fields.at("ranks")}).dump();
}

// A fingerprint belongs to a library with the layer ("MPI"), or with a checker ("MPI/CHECKER").
std::string get_fingerprint_key(const Json& launch_fields) {
    const std::string mpi = launch_fields.at("mpi");
    return launch_fields.contains("checker") ? mpi + '/' + launch_fields["checker"].get<std::string>() : mpi;
}

std::string format_journal_line(const Json& line) {
    return line.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json read_journal(const std::filesystem::path& file) {
    Json document;
    for (Json& line : RowReader(file).read_new_rows()) {
        if (document.is_null()) {
            document = std::move(line);
        } else {
            document[line.contains("benchmark") ? "results" : "launches"].push_back(std::move(line));
        }
    }
    return document;
}

}  // namespace

RunRecord::RunRecord(std::filesystem::path directory, const Plan& plan, Json environment, bool resume)
    : directory_(std::move(directory)) {
    Json fingerprints = Json::object();
    for (const auto& [mpi, sweep] : plan) {
        const Json launch_fields = make_launch_fields(*mpi, sweep);
        Json& fingerprint = fingerprints[get_fingerprint_key(launch_fields)];
        if (fingerprint.is_null()) fingerprint = compute_fingerprint(*mpi, sweep.checker, environment);
        for (const std::string& id : sweep.get_ids())
            row_indices_.emplace(make_row_key(sweep.get_row_id(id), launch_fields), row_indices_.size());
    }
    rows_.resize(row_indices_.size());
    header_ = {{"format", result_format}, {"environment", std::move(environment)}, {"fingerprints", fingerprints}};
    if (resume) load_previous_run();

    std::string text = format_journal_line(header_);
    for (const Json& launch : launches_) text += format_journal_line(launch);
    for (const Json& row : get_rows()) text += format_journal_line(row);
    write_results(directory_, {{journal_name, text}});
    journal_.open(directory_ / journal_name, std::ios::app);
}

void RunRecord::load_previous_run() {
    const bool has_journal = std::filesystem::exists(directory_ / journal_name);
    const auto file = directory_ / (has_journal ? journal_name : "bench.json");
    try {
        Json previous = has_journal                     ? read_journal(file)
                        : std::filesystem::exists(file) ? read_results(file)
                                                        : Json::object();
        std::set<std::string> usable;
        for (const auto& [fingerprint_key, fingerprint] : header_["fingerprints"].items()) {
            if (previous["fingerprints"][fingerprint_key] == fingerprint) usable.insert(fingerprint_key);
        }
        std::set<std::string> stale;
        for (Json& row : previous["results"]) {
            if (!row_indices_.contains(make_row_key(row.at("benchmark"), row))) continue;
            if (!usable.contains(get_fingerprint_key(row))) {
                stale.insert(get_fingerprint_key(row));
            } else if (row.contains("ratio") || !needs_layer(row)) {
                store_row(std::move(row));
            }
        }
        for (const Json& launch : previous["launches"]) {
            if (usable.contains(get_fingerprint_key(launch))) launches_.push_back(launch);
        }
        previous_launch_count_ = launches_.size();
        for (const std::string& fingerprint_key : stale)
            fmt::print(stderr, "mpisafe: {} is measured again: its build, settings or processor changed\n",
                       fingerprint_key);
        format_bench_csv(get_rows());  // throws now for a field that save() would miss
    } catch (const Json::exception&) {
        throw UserError(fmt::format("'{}' is corrupt, so the run cannot resume from it", file.string()));
    }
    fmt::print(stderr, "mpisafe: resuming with {} earlier results\n", measured_count_);
}

void RunRecord::store_row(Json row) {
    Json& slot = rows_.at(row_indices_.at(make_row_key(row.at("benchmark"), row)));
    if (slot.is_null()) ++measured_count_;
    slot = std::move(row);
}

void RunRecord::append_to_journal(const Json& line) {
    if (journal_ << format_journal_line(line) << std::flush) return;
    throw UserError(fmt::format("cannot write '{}'", (directory_ / journal_name).string()));
}

bool RunRecord::has_row(const Mpi& mpi, const Sweep& sweep, const std::string& id) const {
    return !rows_.at(row_indices_.at(make_row_key(sweep.get_row_id(id), make_launch_fields(mpi, sweep)))).is_null();
}

void RunRecord::add_row(const Mpi& mpi, const Sweep& sweep, const std::string& id, const Json& measurement) {
    Json row{{"benchmark", nullptr}};  // the first key, for readability
    row.update(make_launch_fields(mpi, sweep));
    row.update(measurement);
    row["benchmark"] = sweep.get_row_id(id);
    row["ranks"] = sweep.ranks;
    store_row(row);
    append_to_journal(row);
}

Json& RunRecord::add_launch(const Mpi& mpi, const Sweep& sweep, const Job& job) {
    Json entry = make_launch_fields(mpi, sweep);
    entry.update({{"command", format_command_line(mpi, job)},
                  {"precision", sweep.sampling.precision_percent},
                  {"time_limit", sweep.sampling.seconds},
                  {"status", "interrupted"}});
    append_to_journal(entry);
    return launches_.emplace_back(std::move(entry));
}

bool RunRecord::is_complete() const {
    return measured_count_ == get_planned_count() &&
           std::all_of(launches_.begin() + static_cast<std::ptrdiff_t>(previous_launch_count_), launches_.end(),
                       [](const Json& entry) { return entry["status"] == "ok"; });
}

Json RunRecord::get_rows() const {
    Json rows = Json::array();
    std::copy_if(rows_.begin(), rows_.end(), std::back_inserter(rows), [](const Json& row) { return !row.is_null(); });
    return rows;
}

void RunRecord::save() {
    const Json rows = get_rows();
    Json header = header_;
    header.update({{"complete", is_complete()}, {"launches", launches_}, {"growth", fit_complexity_exponents(rows)}});
    write_results(directory_, {{"bench.json", format_bench_json(header, rows)}, {"bench.csv", format_bench_csv(rows)}});
    discard();
}

void RunRecord::discard() {
    journal_.close();
    std::filesystem::remove(directory_ / journal_name);
}

}  // namespace mpisafe
