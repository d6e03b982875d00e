#include "harness/conform/result_writers.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "harness/conform/score.hpp"
#include "harness/conform/summary.hpp"
#include "harness/results/environment.hpp"
#include "harness/results/junit.hpp"
#include "harness/results/result_files.hpp"

namespace mpisafe {
namespace {

std::string to_compact_json(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json to_json(const Row& row) {
    const CaseInfo& entry = *row.entry;
    Json json{{"case", entry.id},
              {"mpi", row.mpi->name},
              {"mode", row.get_configuration().get_mode_name()},
              {"outcome", to_string(row.result.outcome)},
              {"legal", entry.is_legal()},
              {"purpose", entry.purpose},
              {"section", entry.section},
              {"ranks", entry.ranks}};
    const auto add = [&](const char* key, const auto& value) {
        if (!value.empty()) json[key] = value;
    };
    add("twin", entry.control_case);
    add("detected_by", row.result.detected_by);
    add("detected_as", row.result.detected_as);
    add("per_rank", row.result.per_rank);
    add("output", row.result.output);
    add("basis", entry.basis);
    if (!entry.is_scored()) json["scored"] = false;
    if (entry.strict && row.mode == Mode::safe) json["strict"] = true;
    add("departure", row.result.deviation);
    if (!row.result.observed.empty()) json["observed"] = Json::parse(row.result.observed);
    add("known_failure", row.known_failure);
    if (row.shared_outcome) json["shared_outcome"] = to_string(*row.shared_outcome);
    if (row.failure) json["failure"] = true;
    if (row.alone_outcome) json["alone_outcome"] = to_string(*row.alone_outcome);
    add("after", row.after);
    add("flaky", row.flaky);
    return json;
}

// Moves the present `keys` from `object` into a new object.
Json extract_keys(Json& object, std::initializer_list<const char*> keys) {
    Json taken = Json::object();
    for (const char* key : keys) {
        if (!object.contains(key)) continue;
        taken[key] = std::move(object[key]);
        object.erase(key);
    }
    return taken;
}

Json describe_configuration(const RunConfiguration& configuration, const std::vector<Row>& rows,
                            const RunMetadata& metadata) {
    const Score score = compute_score(rows, configuration);
    Json json{{"mpi", configuration.mpi->name}, {"mode", configuration.get_mode_name()},
              {"erroneous", score.erroneous},   {"found", score.found},
              {"legal", score.legal},           {"false_alarms", score.false_alarms}};
    if (score.erroneous > 0) json.update({{"recall", score.recall()}, {"f1", score.f1()}});
    if (const Checker* checker = configuration.checker) {
        json["checker"] = {
            {"wrapper", checker->wrapper}, {"launcher", checker->launcher}, {"pattern", checker->pattern}};
    }
    json["reproduce"] = quote_for_shell(configuration.get_rerun_command());
    json["fingerprint"] = metadata.fingerprints.at(configuration);
    return json;
}

void append_test(JUnit& junit, const Row& row) {
    using enum JUnit::Status;
    const pugi::xml_node test = junit.add_test(
        fmt::format("{}.{}.{}", row.mpi->name, row.get_configuration().get_mode_name(), row.entry->get_family()),
        row.entry->id);
    const std::string outcome(to_string(row.result.outcome));
    if (row.failure) {
        JUnit::set_status(test, row.result.outcome != Outcome::launch_failed ? failure : error, outcome,
                          explain_row(row));
    } else if (!row.known_failure.empty()) {
        JUnit::set_status(test, skipped, fmt::format("{}, a known failure: {}", outcome, row.known_failure));
    } else if (row.result.outcome == Outcome::unsupported) {
        JUnit::set_status(test, skipped, outcome);
    } else if (!row.flaky.empty()) {
        JUnit::add_output(test, "flaky: " + format_flaky_counts(row));
    } else if (row.result.outcome != Outcome::pass) {
        JUnit::add_output(test, outcome);
    }
}

}  // namespace

// Fields that rows share are stored once. One item per line keeps the file easy to grep and diff.
std::string format_conformance_json(const std::vector<Row>& rows, const RunMetadata& metadata, bool complete) {
    std::vector<std::string> configurations;
    std::vector<std::string> cases;
    std::vector<std::string> details;
    std::vector<std::string> results;
    for (const RunConfiguration& configuration : metadata.configurations)
        configurations.push_back(to_compact_json(describe_configuration(configuration, rows, metadata)));
    std::map<std::string, std::size_t> detail_numbers;
    const Row* previous = nullptr;
    for (const Row& row : rows) {
        Json detail_fields = to_json(row);
        const Json case_fields =
            extract_keys(detail_fields, {"legal", "purpose", "section", "ranks", "twin", "basis", "scored"});
        if (previous == nullptr || previous->entry->id != row.entry->id) {
            cases.push_back(to_compact_json(row.entry->id) + ':' + to_compact_json(case_fields));
        }
        previous = &row;
        Json row_fields = extract_keys(detail_fields, {"case", "mpi", "mode", "outcome", "failure"});
        if (!detail_fields.empty()) {
            const auto [entry, is_new] = detail_numbers.emplace(to_compact_json(detail_fields), details.size());
            if (is_new) details.push_back(entry->first);
            row_fields["details"] = entry->second;
        }
        results.push_back(to_compact_json(row_fields));
    }
    return fmt::format(
        "{{\"format\": {}, \"complete\": {}, \"repeats\": {},\n\"environment\": {},\n\"columns\": [\n{}\n],\n"
        "\"results\": [\n{}\n],\n\"cases\": {{\n{}\n}},\n\"details\": [\n{}\n]}}\n",
        result_format, complete, metadata.repeats, to_compact_json(describe_environment(metadata.mpis)),
        fmt::join(configurations, ",\n"), fmt::join(results, ",\n"), fmt::join(cases, ",\n"),
        fmt::join(details, ",\n"));
}

std::string format_junit_xml(const std::vector<Row>& rows) {
    JUnit junit("mpisafe conform");
    for (const Row& row : rows) append_test(junit, row);
    return junit.to_string();
}

}  // namespace mpisafe
