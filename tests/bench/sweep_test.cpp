#include <gtest/gtest.h>

#include <cstdlib>

#include "harness/bench/complexity.hpp"
#include "harness/bench/memory.hpp"
#include "harness/bench/paired_launches.hpp"
#include "harness/bench/programs.hpp"
#include "harness/support/files.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace {

// Not an end-to-end test, because the command's hang timeout is 60 s.
TEST(Sweep, HangLosesOnlyItsOwnBenchmark) {
    Mpi mpi = get_known_mpis().front();
    const TemporaryDirectory directory;
    for (const char* program :
         {"mpisafe-bench", "mpisafe-bench-typed", "mpisafe-bench-groups", "mpisafe-bench-startup"})
        std::filesystem::create_symlink(mpi.get_built_file(program), directory.path() / program);
    std::filesystem::create_symlink(mpi.get_built_file("libmock-layer.so"), directory.path() / "libmpisafe.so");
    mpi.directory = directory.path();
    setenv("MOCK_LAYER", "hang", 1);

    Progress progress("bench", 3);
    const Sweep sweep{
        .benchmarks = {{"latency/basic/bytes:32"}, {"latency/basic/bytes:64"}, {"latency/basic/bytes:128"}},
        .sampling = {.seconds = 0.05}};
    RunRecord record(directory.path(), {{&mpi, sweep}}, {{"cpu", ""}, {"settings", ""}}, false);
    BenchmarkContext context{record, progress, directory.path(), Seconds{8}};
    run_paired_launches(context, mpi, sweep);
    record.save();

    const Json saved = Json::parse(read_file(directory.path() / "bench.json"));
    EXPECT_EQ(saved.at("complete"), false);
    EXPECT_EQ(saved.at("launches").at(0).at("status"), "hung");
    EXPECT_EQ(saved.at("launches").at(0).at("missing"), Json::array({"latency/basic/bytes:64"}));
    ASSERT_EQ(saved.at("results").size(), 2);
    EXPECT_EQ(saved.at("results").at(1).at("bytes"), 128);
}

TEST(Plan, OnlyOneSmallSweepIsOversubscribed) {
    auto benchmarks = list_benchmarks(get_known_mpis().front(), 64);
    std::erase_if(benchmarks, [](const BenchmarkInfo& benchmark) {
        return benchmark.program == BenchmarkProgram::typed || benchmark.program == BenchmarkProgram::startup;
    });
    const auto small_machine = plan_sweeps(benchmarks, false, 2, 64);
    ASSERT_EQ(small_machine.size(), 4);
    EXPECT_EQ(small_machine.front().benchmarks.size() + small_machine.back().benchmarks.size(), benchmarks.size());
    EXPECT_EQ(small_machine.at(2).ranks, 4);
    EXPECT_EQ(small_machine.at(2).benchmarks.size(), 4);
    EXPECT_EQ(small_machine.back().get_program(), BenchmarkProgram::groups);
    EXPECT_EQ(plan_sweeps(benchmarks, false, 12, 64).at(3).ranks, 8);
}

TEST(Complexity, FitsTheLargestSizesOfEachSeries) {
    Json rows = Json::array();
    const auto add = [&](const std::string& series, int members, double plain, double safe) {
        rows.push_back({{"benchmark", series + "/members:" + std::to_string(members)},
                        {"mpi", "one"},
                        {"members", members},
                        {"plain_us", {{"median", plain}}},
                        {"safe_us", {{"median", safe}}}});
    };
    add("group/a", 4, 1000, 1000);
    for (const int members : {64, 128, 200}) add("group/a", members, 0.5 * members * members, 3.0 * members);
    for (const int members : {4, 8}) add("group/too-short", members, 1, 1);
    const Json growth = fit_complexity_exponents(rows);
    ASSERT_EQ(growth.size(), 1);
    EXPECT_EQ(growth[0],
              (Json{{"series", "group/a"}, {"mpi", "one"}, {"from", 64}, {"to", 200}, {"plain", 2}, {"safe", 1}}));
}

TEST(Memory, RankCountBeyondAvailableMemoryThrows) {
    EXPECT_NO_THROW(require_rank_memory(64, 2e9));
    EXPECT_THROW(require_rank_memory(512, 2e9), UserError);
    EXPECT_GT(get_available_memory(), 1e8);
}

}  // namespace
}  // namespace mpisafe
