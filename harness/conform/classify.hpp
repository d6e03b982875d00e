// Classifies the observation of a case as an outcome.
#pragma once

#include "harness/conform/batch_launch.hpp"

namespace mpisafe {

enum class Outcome {
    pass,
    violation,
    false_alarm,
    detected,
    silent,
    corrupted,
    hang,
    crash,
    unsupported,
    launch_failed
};

inline constexpr std::array<std::string_view, 10> outcome_names{
    "pass",      "violation", "false-alarm", "detected",    "silent",
    "corrupted", "hang",      "crash",       "unsupported", "launch-failed"};

constexpr std::string_view to_string(Outcome outcome) { return outcome_names[static_cast<std::size_t>(outcome)]; }

struct CaseResult {
    Outcome outcome;
    std::string detected_by{};  // "checker", "library" or empty
    std::string detected_as{};
    std::vector<std::string> per_rank{};  // empty if every rank simply finished
    std::string output{};
    std::string deviation{};  // from the advice or draft that the case tests
    std::string observed{};   // a JSON object, or empty
};

CaseResult classify_outcome(const CaseInfo& entry, const Observation& observation);

// Whether `result` fails the run, unless it is a known failure. An error that a plain library misses does not.
bool is_failure(const CaseInfo& entry, Mode mode, const CaseResult& result);

// Removes the middle of a text that is too long for a result file.
std::string truncate_output(const std::string& text);

// One case, on one library, in one mode.
struct Row {
    const CaseInfo* entry;
    const Mpi* mpi;
    Mode mode;
    CaseResult result;
    std::optional<Outcome> shared_outcome{};  // the outcome in a shared launch, if it differed in isolation
    bool failure = false;
    std::string known_failure{};
    const Checker* checker = nullptr;
    std::optional<Outcome> alone_outcome{};  // the isolated outcome, if the layer failed only in a shared launch
    std::vector<std::string> after{};        // the cases before it in that launch
    std::map<std::string, int> flaky{};      // the count of each outcome, if the repeats differed

    RunConfiguration get_configuration() const { return {mpi, mode, checker}; }
    std::string format_rerun_command() const;
};

}  // namespace mpisafe
