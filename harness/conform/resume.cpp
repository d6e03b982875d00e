#include "harness/conform/resume.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "harness/results/result_files.hpp"
#include "harness/suite/fingerprint.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace {

std::optional<Outcome> parse_outcome(const std::string& name) {
    const auto* found = std::ranges::find(outcome_names, name);
    if (found == outcome_names.end()) return {};
    return static_cast<Outcome>(found - outcome_names.begin());
}

Row parse_row(const RunConfiguration& configuration, const Json& stored, Outcome outcome) {
    const auto text = [&](const char* key) { return stored.value(key, ""); };
    Row row{nullptr, configuration.mpi, configuration.mode, {.outcome = outcome}};
    row.checker = configuration.checker;
    row.result.detected_by = text("detected_by");
    row.result.detected_as = text("detected_as");
    row.result.per_rank = stored.value("per_rank", Command{});
    row.result.output = text("output");
    row.result.deviation = text("departure");
    if (stored.contains("observed")) row.result.observed = stored["observed"].dump();
    row.shared_outcome = parse_outcome(text("shared_outcome"));
    row.alone_outcome = parse_outcome(text("alone_outcome"));
    row.after = stored.value("after", Command{});
    row.flaky = stored.value("flaky", row.flaky);
    return row;
}

}  // namespace

std::string compute_fingerprint(const RunConfiguration& configuration) {
    const Mpi& mpi = *configuration.mpi;
    std::vector<std::string> files{"mpisafe-cases"};
    if (exists(mpi.directory / typed_case_program)) files.emplace_back(typed_case_program);
    if (configuration.mode == Mode::safe) files.emplace_back("libmpisafe.so");
    std::error_code error;
    std::string text = std::to_string(std::filesystem::last_write_time(mpi.library, error).time_since_epoch().count());
    if (configuration.checker != nullptr) text += configuration.checker->pattern;
    return compute_launch_fingerprint(mpi, {.command = {"cases"}, .mode = configuration.mode}, configuration.checker,
                                      files, text);
}

PreviousRun::PreviousRun(const std::filesystem::path& file, const RunMetadata& metadata) {
    if (!std::filesystem::exists(file)) return;
    const Json document = read_results(file);
    try {
        std::map<std::pair<std::string, std::string>, RunConfiguration> reusable;
        for (const Json& stored : document.value("columns", Json::array())) {
            for (const RunConfiguration& configuration : metadata.configurations) {
                if (stored.at("mpi") != configuration.mpi->name || stored.at("mode") != configuration.get_mode_name())
                    continue;
                if (stored.at("fingerprint") == metadata.fingerprints.at(configuration) &&
                    document.at("repeats") == metadata.repeats) {
                    reusable.emplace(std::pair(configuration.mpi->name, configuration.get_mode_name()), configuration);
                } else {
                    fmt::print(stderr, "mpisafe: {}, {}, restarts: its build or --repeat has changed\n",
                               configuration.mpi->name, configuration.get_mode_name());
                }
            }
        }
        for (const Json& stored : document.at("results")) {
            const auto configuration = reusable.find({stored.at("mpi"), stored.at("mode")});
            const std::optional<Outcome> outcome = parse_outcome(stored.at("outcome"));
            if (configuration == reusable.end() || !outcome || outcome == Outcome::launch_failed) continue;
            const Json details = stored.contains("details")
                                     ? document.at("details").at(stored["details"].get<std::size_t>())
                                     : Json::object();
            rows_.emplace(std::pair(configuration->second, stored.at("case").get<std::string>()),
                          parse_row(configuration->second, details, *outcome));
        }
    } catch (const Json::exception&) {
        throw UserError(fmt::format("'{}' is malformed, so the run cannot resume from it", file.string()));
    }
}

std::optional<Row> PreviousRun::find_row(const RunConfiguration& configuration, const CaseInfo& entry) const {
    const auto found = rows_.find({configuration, entry.id});
    if (found == rows_.end()) return {};
    Row row = found->second;
    row.entry = &entry;
    return row;
}

}  // namespace mpisafe
