#include "harness/conform/termination.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace mpisafe {
namespace {

struct Problem {
    Outcome outcome;
    std::string text;
};

bool is_fault_report(const std::string& error) {
    return error.starts_with("MPIX_ERR_PROC_FAILED") || error.starts_with("MPIX_ERR_REVOKED");
}

std::optional<Problem> find_damage(const RankRecord& record, const Observation& observation) {
    if (!record.overrun.empty()) return Problem{Outcome::corrupted, "had bytes outside a buffer written"};
    if (!record.wrong.empty()) return Problem{Outcome::corrupted, "got a wrong result"};
    if (has_outlived_job(record, observation)) return Problem{Outcome::hang, "did not end"};
    return {};
}

// Checks what the ULFM draft guarantees to a surviving rank.
std::optional<Problem> find_ulfm_violation(const RankRecord& record, const Observation& observation) {
    if (record.rank_values.contains("killed")) return {};
    if (auto damage = find_damage(record, observation)) return damage;
    if (record.exit_reason.empty()) return Problem{Outcome::crash, "did not survive"};
    if (record.error.empty()) {
        if (!record.rank_values.contains("must_be_told")) return {};
        return Problem{Outcome::silent, "could not have finished its operation, yet got no error"};
    }
    if (is_fault_report(record.error)) return {};
    return Problem{Outcome::silent, "got " + record.error + ", which does not name the failure"};
}

// If all ranks give the same code, the launcher should exit as if main() had returned it.
std::string describe_status_deviation(const Observation& observation) {
    std::set<int> codes;
    for (const RankRecord& record : observation.ranks) {
        for (const char* key : {"abort_code", "exit_code"}) {
            if (record.rank_values.contains(key)) codes.insert(std::atoi(record.rank_values.at(key).c_str()));
        }
    }
    if (codes.size() != 1) return {};
    const int expected_status = *codes.begin() & 0xFF;
    if (observation.status == expected_status) return {};
    return fmt::format("The shell saw {}, where returning {} from main() gives {}.", observation.status, *codes.begin(),
                       expected_status);
}

std::optional<Problem> find_first_problem(const CaseInfo& entry, const Observation& observation) {
    const auto find_problem = entry.fault_tolerant ? find_ulfm_violation : find_damage;
    std::optional<Problem> first;
    for (std::size_t rank = 0; rank < observation.ranks.size() && !first; ++rank) {
        first = find_problem(observation.ranks[rank], observation);
        if (first) first->text = fmt::format("Rank {} {}.", rank, first->text);
    }
    if (first) return first;
    if (observation.termination == Observation::Termination::hung)
        return Problem{Outcome::hang, "The launcher did not return."};
    if (observation.find_first(&RankRecord::exit_reason).empty())
        return Problem{Outcome::crash, "The job died too early."};
    return {};
}

}  // namespace

bool has_outlived_job(const RankRecord& record, const Observation& observation) {
    return record.outlived || (observation.termination == Observation::Termination::hung && record.exit_reason.empty());
}

void classify_termination(CaseResult& result, const CaseInfo& entry, const Observation& observation) {
    // An error code is how a rank learns of another's termination, so it is not a detection.
    if (result.detected_by == "library") result.detected_by = result.detected_as = "";
    const bool has_finding = !result.detected_by.empty();
    if (entry.is_legal() && has_finding && result.detected_as != entry.warning) {
        result.outcome = Outcome::false_alarm;
    } else if (const auto problem = find_first_problem(entry, observation)) {
        result.outcome = problem->outcome;
        result.deviation = problem->text;
    } else if (entry.is_legal()) {
        result.outcome = Outcome::pass;
        if (!entry.fault_tolerant) result.deviation = describe_status_deviation(observation);
    } else if (!has_finding && observation.status != 0) {
        result.outcome = Outcome::detected;
        result.detected_by = "library";
        result.detected_as = fmt::format("status {}", observation.status);
    } else {
        result.outcome = has_finding ? Outcome::detected : Outcome::silent;
    }
}

}  // namespace mpisafe
