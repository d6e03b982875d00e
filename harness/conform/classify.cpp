#include "harness/conform/classify.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/conform/observed_values.hpp"
#include "harness/conform/termination.hpp"

namespace mpisafe {
namespace {

using Termination = Observation::Termination;

constexpr std::size_t max_output_bytes = 2000;

// Whether the layer has checks for this case's kind of error. If it has none, missing the error is not a failure.
bool is_checked_by_layer(const CaseInfo& entry) {
    constexpr std::array left_to_library{"abort/",       "argument/communicator/", "argument/group/",
                                         "argument/op/", "argument/request/",      "argument/topology/"};
    return std::ranges::none_of(left_to_library, [&](const char* start) { return entry.id.starts_with(start); });
}

std::string describe_rank(const RankRecord& record, const Observation& observation) {
    std::string text;
    const auto add = [&](const std::string& part) {
        if (!part.empty()) text += (text.empty() ? "" : "; ") + part;
    };
    for (const std::string& part :
         {record.checker_error, record.checker_warning, record.error, record.wrong, record.overrun}) {
        add(part);
    }
    if (!record.unsupported.empty()) add("the library lacks " + record.unsupported);
    add(record.exit_reason);
    if (record.outlived) {
        add("outlived the launcher");
    } else if (!record.signal.empty()) {
        add("died of " + record.signal);
    } else if (!record.exit_reason.empty()) {
        return text;
    } else if (!record.ended && observation.termination == Termination::hung) {
        add(record.waiting_in.empty() ? "hung" : "hung in " + record.waiting_in);
    } else if (!record.ended) {
        add(fmt::format("ended with the job, whose status was {}", observation.status));
    }
    return text;
}

void add_evidence(CaseResult& result, const Observation& observation) {
    for (const RankRecord& record : observation.ranks) {
        result.per_rank.push_back(describe_rank(record, observation));
        result.output += record.output;
    }
    result.output = truncate_output(result.output + observation.launcher_output);
    if (std::ranges::all_of(result.per_rank, &std::string::empty)) result.per_rank.clear();
    std::ranges::replace(result.per_rank, std::string(), std::string("finished"));
}

void add_detection(CaseResult& result, const CaseInfo& entry, const Observation& observation) {
    std::string finding = observation.find_first(&RankRecord::checker_error);
    if (finding.empty() && (entry.is_legal() || entry.is_portability_only || entry.leaks))
        finding = observation.find_first(&RankRecord::checker_warning);
    if (entry.is_legal() && !entry.ends_job && !entry.must_warn && finding == entry.warning) finding.clear();
    const std::string error = observation.find_first(&RankRecord::error);
    const bool aborted = entry.fatal_errors && observation.termination == Termination::died &&
                         observation.status != 0 && observation.find_first(&RankRecord::signal).empty();
    if (!finding.empty()) {
        result.detected_by = "checker";
        result.detected_as = finding;
    } else if (!error.empty() || aborted) {
        result.detected_by = "library";
        result.detected_as = error.empty() ? "abort" : error.substr(0, error.find(' '));
    }
}

Outcome determine_outcome(const CaseInfo& entry, const Observation& observation, const std::string& detected_by) {
    const auto any = [&](std::string RankRecord::*field) { return !observation.find_first(field).empty(); };
    if (any(&RankRecord::unsupported)) return Outcome::unsupported;
    if (entry.is_legal()) {
        const bool has_expected_warning = entry.must_warn && !any(&RankRecord::checker_error) &&
                                          observation.find_first(&RankRecord::checker_warning) == entry.warning;
        if (detected_by == "checker" && !has_expected_warning) return Outcome::false_alarm;
        const bool is_correct = observation.termination == Termination::finished &&
                                (detected_by.empty() || has_expected_warning) && !any(&RankRecord::error) &&
                                !any(&RankRecord::wrong) && !any(&RankRecord::overrun);
        return is_correct ? Outcome::pass : Outcome::violation;
    }
    // Damage takes precedence over detection: an error code neither undoes an overrun nor unblocks a hung rank.
    if (any(&RankRecord::overrun)) return Outcome::corrupted;
    if (any(&RankRecord::signal)) return Outcome::crash;
    if (observation.termination == Termination::hung) return Outcome::hang;
    if (observation.termination == Termination::died) {
        const bool was_aborted_by_detection = detected_by == "checker" || (entry.fatal_errors && !detected_by.empty());
        return was_aborted_by_detection ? Outcome::detected : Outcome::crash;
    }
    if (!detected_by.empty()) return Outcome::detected;
    return any(&RankRecord::wrong) ? Outcome::corrupted : Outcome::silent;
}

}  // namespace

CaseResult classify_outcome(const CaseInfo& entry, const Observation& observation) {
    CaseResult result{};
    add_detection(result, entry, observation);
    add_evidence(result, observation);
    result.outcome = determine_outcome(entry, observation, result.detected_by);
    if (result.outcome == Outcome::unsupported) return result;
    if (entry.ends_job) classify_termination(result, entry, observation);
    result.observed = format_observed_values(entry, observation);
    return result;
}

bool is_failure(const CaseInfo& entry, Mode mode, const CaseResult& result) {
    if (result.outcome == Outcome::unsupported) return false;
    if (result.outcome == Outcome::launch_failed) return true;
    if (entry.is_legal() && !entry.basis.empty()) {
        // Advice and drafts are not binding, but the layer must neither change the outcome nor omit its warning.
        return mode == Mode::safe && (result.outcome != Outcome::pass || result.detected_as != entry.warning);
    }
    if (entry.is_legal())
        return result.outcome != Outcome::pass || (mode == Mode::safe && entry.must_warn && result.detected_as.empty());
    // The typed API must detect these errors itself, using only legal MPI calls.
    if (entry.uses_typed_api()) return result.outcome != Outcome::detected || result.detected_by == "checker";
    return mode == Mode::safe && is_checked_by_layer(entry) &&
           (result.outcome != Outcome::detected || result.detected_by != "checker");
}

std::string truncate_output(const std::string& text) {
    if (text.size() <= max_output_bytes) return text;
    const std::size_t tail = max_output_bytes / 4;
    return text.substr(0, max_output_bytes - tail) + "\n[...]\n" + text.substr(text.size() - tail);
}

std::string Row::format_rerun_command() const {
    Command command = get_configuration().get_rerun_command();
    for (const std::string& id : after) command.insert(command.end(), {"--filter", id});
    command.insert(command.end(), {"--filter", entry->id});
    return quote_for_shell(command);
}

}  // namespace mpisafe
