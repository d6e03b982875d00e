#include "harness/conform/observed_values.hpp"

#include <nlohmann/json.hpp>

#include "harness/conform/termination.hpp"
#include "harness/support/json.hpp"

namespace mpisafe {
namespace {

// A value that is not valid JSON is stored as a string.
void add_values(Json& object, const RankRecord::Values& values) {
    for (const auto& [key, text] : values) object[key] = Json::accept(text) ? Json::parse(text) : Json(text);
}

void add_error(Json& object, const std::string& error) {
    if (error.empty()) return;
    object["error_class"] = error.substr(0, error.find(' '));
    object["error_from"] = error.substr(error.rfind(' ') + 1);
}

// The ranks log wall-clock time in microseconds. Results store milliseconds since the first process failure.
void make_times_relative(Json& ranks) {
    std::optional<double> first_failure_time;
    for (const Json& rank : ranks) {
        if (!rank.contains("killed") || !rank.contains("at")) continue;
        const double at = rank["at"];
        first_failure_time = std::min(at, first_failure_time.value_or(at));
    }
    for (Json& rank : ranks) {
        if (first_failure_time && rank.contains("at"))
            rank["after_ms"] = (rank["at"].get<double>() - *first_failure_time) / 1000;
        rank.erase("at");
    }
}

Json serialize_ranks(const Observation& observation) {
    Json ranks = Json::array();
    for (const RankRecord& record : observation.ranks) {
        Json rank{{"ended", !has_outlived_job(record, observation)}};
        add_values(rank, record.rank_values);
        add_error(rank, record.error);
        ranks.push_back(rank);
    }
    make_times_relative(ranks);
    return ranks;
}

}  // namespace

std::string format_observed_values(const CaseInfo& entry, const Observation& observation) {
    Json observed = Json::object();
    for (const RankRecord& record : observation.ranks) add_values(observed, record.case_values);
    if (observed.contains("fitting_class")) add_error(observed, observation.find_first(&RankRecord::error));
    if (entry.ends_job && observation.termination != Observation::Termination::finished) {
        if (observation.termination == Observation::Termination::died) observed["status"] = observation.status;
        observed["ranks"] = serialize_ranks(observation);
    }
    return observed.empty() ? "" : observed.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace mpisafe
