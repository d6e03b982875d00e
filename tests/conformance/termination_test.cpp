// Classification of process failures. Debian's libraries do not support ULFM, so the rank logs are synthetic.
#include <gtest/gtest.h>

#include "harness/conform/classify.hpp"

namespace mpisafe {
namespace {

using Events = std::vector<std::string>;

const CaseInfo first_failure_time = [] {
    CaseInfo entry;
    entry.basis = "draft";
    entry.ends_job = entry.fault_tolerant = true;
    return entry;
}();

RankRecord parse_record(const Events& events) {
    RankLog log;
    for (const std::string& event : events) log.add("[mpisafe-cases 0] " + event);
    return log.get_current_record();
}

CaseResult classify_survivor(const Events& events,
                             Observation::Termination termination = Observation::Termination::died) {
    const RankRecord failed_rank = parse_record({"note killed true", "leave killed itself", "note at 1000000"});
    return classify_outcome(first_failure_time,
                            {.termination = termination, .ranks = {parse_record(events), failed_rank}});
}

TEST(ProcessFailure, NotifiedRankPassesAndRecordsDelay) {
    const CaseResult result = classify_survivor(
        {"note must_be_told true", "error MPIX_ERR_PROC_FAILED from MPI_Recv", "note at 1002500", "leave exited"});
    EXPECT_EQ(result.outcome, Outcome::pass);
    EXPECT_FALSE(is_failure(first_failure_time, Mode::safe, result));
    EXPECT_NE(result.observed.find(R"("after_ms":2.5)"), std::string::npos) << result.observed;
}

TEST(ProcessFailure, UninvolvedRankPassesWithoutError) {
    EXPECT_EQ(classify_survivor({"leave exited"}).outcome, Outcome::pass);
}

TEST(ProcessFailure, UlfmDeviationFailsOnlyUnderTheLayer) {
    const std::vector<std::pair<CaseResult, Outcome>> cases{
        {classify_survivor({"note must_be_told true", "leave exited"}), Outcome::silent},
        {classify_survivor({"error MPI_ERR_OTHER from MPI_Recv", "leave exited"}), Outcome::silent},
        {classify_survivor({"wrong the flag", "leave exited"}), Outcome::corrupted},
        {classify_survivor({"signal SIGSEGV"}), Outcome::crash},
        {classify_survivor({"waiting MPI_Recv"}, Observation::Termination::hung), Outcome::hang}};
    for (const auto& [result, outcome] : cases) {
        EXPECT_EQ(result.outcome, outcome) << result.deviation;
        EXPECT_TRUE(result.deviation.starts_with("Rank 0 "));
        EXPECT_FALSE(is_failure(first_failure_time, Mode::plain, result));
        EXPECT_TRUE(is_failure(first_failure_time, Mode::safe, result));
    }
}

}  // namespace
}  // namespace mpisafe
