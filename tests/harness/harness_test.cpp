#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>

#include "harness/launch/job.hpp"
#include "harness/results/layer_log.hpp"
#include "harness/results/result_files.hpp"
#include "harness/suite/suite_options.hpp"
#include "harness/support/files.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace {

using Termination = ProcessResult::Termination;
using Strings = std::vector<std::string>;

ProcessResult run_shell(const std::string& script, const ProcessOptions& process_options = {}) {
    return run_process({"sh", "-c", script}, {}, process_options);
}

bool process_exists(const std::string& pid) { return kill(std::stoi(pid), 0) == 0; }

TEST(Process, CapturesStdoutStderrAndStatusSeparately) {
    const ProcessResult result = run_shell("head -c 1000000 /dev/zero; echo oops >&2; exit 3");
    EXPECT_EQ(result.output.size(), 1000000U);
    EXPECT_EQ(result.errors, "oops\n");
    EXPECT_EQ(result.status, 3);
    EXPECT_EQ(run_shell("kill -KILL $$").status, 128 + SIGKILL);
    EXPECT_EQ(run_process({"/nonesuch"}, {}, {}).status, 127);
}

TEST(Process, KillsDescendantInAnotherSession) {
    const ProcessResult result = run_shell("setsid sleep 100 & echo $!");
    EXPECT_TRUE(result.succeeded());
    EXPECT_FALSE(process_exists(result.output));
}

TEST(Process, StopsAtTimeout) {
    EXPECT_EQ(run_shell("sleep 100", {.timeout = Seconds(0.05)}).termination, Termination::timed_out);
}

TEST(Process, CallbackStopsProcessThatIgnoresSigterm) {
    const auto until_output = [](const ProcessResult& partial_result) { return partial_result.output.empty(); };
    const ProcessResult result =
        run_shell("trap '' TERM; sleep 100 & echo $!; wait", {.should_continue = until_output});
    EXPECT_EQ(result.termination, Termination::stopped);
    EXPECT_EQ(result.status, 128 + SIGKILL);
    EXPECT_FALSE(process_exists(result.output));
}

TEST(Process, QuotedCommandRoundTripsThroughShell) {
    EXPECT_EQ(run_shell(quote_for_shell({"printf", "[%s]", "a b", "", "it's", "$HOME;*"})).output,
              "[a b][][it's][$HOME;*]");
}

TEST(Job, EveryRankGetsTheVariables) {
    for (const Mpi& mpi : get_known_mpis()) {
        const Job job{.command = {"printenv", "GREETING"}, .ranks = 3, .variables = {{"GREETING", "a b"}}};
        EXPECT_EQ(launch(mpi, job).output, "a b\na b\na b\n") << mpi.name;
        EXPECT_EQ(run_shell(format_command_line(mpi, job)).output, "a b\na b\na b\n") << mpi.name;
    }
}

TEST(Job, OnlyCpuBindingOptionsReplaceTheDefaultBinding) {
    const auto has_default_binding = [](LauncherKind kind, const Command& arguments) {
        Mpi mpi;
        mpi.launcher_kind = kind;
        mpi.launcher_arguments = arguments;
        const std::string line =
            format_command_line(mpi, {.command = {"true"}, .ranks = 1, .profile = LaunchProfile::timing});
        return line.find(kind == LauncherKind::slurm ? "--cpu-bind=cores" : "-bind-to core") != std::string::npos;
    };
    for (const char* option : {"--gpu-bind=closest", "--mem-bind=local", "--tres-bind", "--job-name=no-bind", "hint"})
        EXPECT_TRUE(has_default_binding(LauncherKind::slurm, {option})) << option;
    for (const char* option : {"--cpu-bind=sockets", "--cpu-bind", "--cpu_bind=none", "--hint=nomultithread"})
        EXPECT_FALSE(has_default_binding(LauncherKind::slurm, {"--gpu-bind=closest", option})) << option;
    EXPECT_TRUE(has_default_binding(LauncherKind::open_mpi, {"--report-bindings"}));
    EXPECT_FALSE(has_default_binding(LauncherKind::open_mpi, {"--bind-to", "numa"}));
    EXPECT_TRUE(has_default_binding(LauncherKind::hydra, {"-genv", "A", "x-bind"}));
    EXPECT_FALSE(has_default_binding(LauncherKind::hydra, {"-bind-to", "socket"}));
}

TEST(Selection, SelectsByPatternOrFamily) {
    const Strings ids{"type/a/1", "type/b/1", "typed/a"};
    EXPECT_EQ(select_ids(ids, {}, "case"), ids);
    EXPECT_EQ(select_ids(ids, {"type"}, "case"), (Strings{"type/a/1", "type/b/1"}));
    EXPECT_EQ(select_ids(ids, {"typed/", "*b/1", "type/b*"}, "case"), (Strings{"type/b/1", "typed/a"}));
    EXPECT_THROW(select_ids(ids, {"type", "typo"}, "case"), UserError);
    EXPECT_THROW(select_ids({}, {}, "case"), UserError);
}

TEST(Results, EveryPreviousRunIsArchivedWhole) {
    const TemporaryDirectory directory;
    for (const char* run : {"1", "2", "3"}) write_results(directory.path(), {{"a", run}, {"b", run}});
    Strings runs{read_file(directory.path() / "a") + read_file(directory.path() / "b")};
    for (const auto& earlier : std::filesystem::directory_iterator(directory.path() / "earlier")) {
        runs.push_back(read_file(earlier.path() / "a") + read_file(earlier.path() / "b"));
    }
    EXPECT_EQ(runs.front(), "33");
    std::ranges::sort(runs);
    EXPECT_EQ(runs, (Strings{"11", "22", "33"}));
}

TEST(Findings, SurviveInvalidUtf8UnknownEventsAndTruncatedLine) {
    const TemporaryDirectory directory;
    write_atomically(directory.path() / "1.jsonl",
                     "{\"event\":\"later\"}\n{\"event\":\"finding\",\"location\":\"caf\xe9.c\"}\n{\"event\":\"fin");
    const LayerLog log = read_layer_log(directory.path());
    ASSERT_EQ(log.findings.size(), 1U);
    EXPECT_EQ(log.findings[0].location, "caf\uFFFD.c");
}

}  // namespace
}  // namespace mpisafe
