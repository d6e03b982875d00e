#include "harness/run/run_summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "harness/results/environment.hpp"
#include "harness/results/junit.hpp"
#include "harness/results/result_files.hpp"
#include "safety/core/support/rank_ranges.hpp"

namespace mpisafe {
namespace {

constexpr std::size_t max_sites_shown = 10;

std::string format_count(std::uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::size_t count_errors(const LayerLog& log) { return std::ranges::count_if(log.findings, &Finding::is_error); }

std::uint64_t count_suppressed(const LayerLog& log) {
    std::uint64_t total = 0;
    for (const Finding& finding : log.counted_only) total += finding.severity == "suppressed" ? finding.count : 0;
    return total;
}

// "rank 3", or "ranks 0-2, 5". A scattered set gives only its size.
std::string format_ranks(const std::set<int>& ranks) {
    constexpr std::size_t max_range_count = 4;
    if (ranks.contains(-1)) return "a process outside MPI";
    const std::vector<std::string> ranges = format_rank_ranges({ranks.begin(), ranks.end()}, max_range_count);
    if (ranges.size() > max_range_count) return format_count(ranks.size(), "rank");
    return fmt::format("rank{} {}", ranks.size() == 1 ? "" : "s", fmt::join(ranges, ", "));
}

std::string format_call_site(const Finding& finding) {
    return finding.call + (finding.location.empty() ? "" : " at ") + finding.location;
}

std::string format_occurrences(const MergedFinding& merged) {
    return fmt::format("{} on {}", merged.count == 1 ? "once" : format_count(merged.count, "time"),
                       format_ranks(merged.ranks));
}

// One line for each check and call site. The layer has printed the findings themselves.
std::string format_finding_list(const LayerLog& log) {
    std::vector<MergedFinding> findings_by_site = log.merge_findings();
    std::erase_if(findings_by_site, [](const MergedFinding& merged) { return merged.first.severity == "suppressed"; });
    std::string text;
    for (std::size_t shown = 0; shown < findings_by_site.size(); ++shown) {
        if (shown == max_sites_shown)
            return text + fmt::format("  and {} more; --report keeps them all\n", findings_by_site.size() - shown);
        const Finding& first = findings_by_site[shown].first;
        text += fmt::format("  {} {}: {} ({})\n", first.severity, first.check, format_call_site(first),
                            format_occurrences(findings_by_site[shown]));
    }
    return text;
}

Json serialize(const Finding& finding) {
    Json json{{"severity", finding.severity}, {"check", finding.check},       {"rank", finding.rank},
              {"call", finding.call},         {"location", finding.location}, {"text", finding.text}};
    if (finding.downgraded) json["downgraded"] = true;
    return json;
}

Json serialize(const MergedFinding& merged) {
    Json json = serialize(merged.first);
    json.erase("rank");
    json["count"] = merged.count;
    json["ranks"] = merged.ranks;
    return json;
}

// One line for each code.
std::string format_abort_list(const LayerLog& log) {
    std::map<int, std::vector<int>> callers;
    for (const AbortCall& call : log.aborts) callers[call.code].push_back(call.rank);
    std::string text;
    for (const auto& [code, ranks] : callers) {
        text += fmt::format("mpisafe: rank {}{} called MPI_Abort with code {}\n", ranks.front(),
                            ranks.size() > 1 ? " and " + format_count(ranks.size() - 1, "other") : "", code);
    }
    return text;
}

}  // namespace

int RunSummary::get_rank_count() const { return launch ? launch->job.ranks : static_cast<int>(log.world_sizes.size()); }

std::string RunSummary::find_launch_problem() const {
    const std::vector<int>& sizes = log.world_sizes;
    if (get_rank_count() > 1 && !sizes.empty() && std::ranges::all_of(sizes, [](int size) { return size == 1; })) {
        return fmt::format(
            "each rank ran alone in a world of size 1, not {}: {} is not the launcher of the program's MPI",
            get_rank_count(), launch->mpi.launcher.string());
    }
    if (launch->program_status != 0 || !log.aborts.empty() || sizes.empty() || std::ssize(sizes) >= get_rank_count())
        return "";
    return fmt::format("only {} of {} ranks reported; on several hosts, give a --findings-dir that all of them share",
                       sizes.size(), get_rank_count());
}

// The directory may contain several jobs, whose exit statuses are unknown.
std::string RunSummary::find_log_problem() const {
    if (!log.aborts.empty() || count_errors(log) > 0) return "";
    std::map<int, int> logs_by_size;
    for (const int size : log.world_sizes) ++logs_by_size[size];
    for (const auto& [size, logs] : logs_by_size) {
        if (size > 0 && logs % size != 0)
            return fmt::format("only {} of a job's {} ranks have a log in this directory", logs % size, size);
    }
    if (log.finished >= get_rank_count()) return "";
    return fmt::format("only {} of {} ranks reached MPI_Finalize", log.finished, get_rank_count());
}

std::string RunSummary::find_problem() const {
    if (!log.failures.empty()) return *log.failures.begin();
    if (log.incomplete_log_count > 0) {
        return fmt::format("{}; this summary lacks events of {}, whose findings are only on standard error",
                           *log.write_errors.begin(), format_count(log.incomplete_log_count, "rank"));
    }
    if (std::string problem = launch ? find_launch_problem() : find_log_problem(); !problem.empty()) return problem;
    const bool was_aborted = (launch && launch->program_status != 0) || !log.aborts.empty();
    if (log.checked_beyond_finalize || count_errors(log) > 0 || (was_aborted && !log.world_sizes.empty())) return "";
    if (log.checked > 0) {
        if (log.unchecked == 0) return "";  // the program does not communicate
        return fmt::format("nothing was checked but MPI_Finalize: the layer had to leave {} unchecked",
                           format_count(log.unchecked, "call"));
    }
    return log.world_sizes.empty() ? "nothing was checked: no rank called MPI_Init through the layer"
                                   : "nothing was checked: the ranks started MPI, but the layer could check no call";
}

int RunSummary::get_exit_status() const {
    if (launch && launch->program_status != 0) return launch->program_status;
    // A shell keeps only the low eight bits of a code, and some launchers lose it altogether.
    for (const AbortCall& call : log.aborts) {
        if (call.code != 0) return std::max(call.code & 0xff, 1);
    }
    return count_errors(log) > 0 || !find_problem().empty() ? 1 : 0;
}

std::string RunSummary::format_headline() const {
    const std::size_t errors = count_errors(log);
    std::string text =
        fmt::format("{} and {} on {}", format_count(errors, "error"),
                    format_count(log.findings.size() - errors, "warning"), format_count(get_rank_count(), "rank"));
    if (launch) text += " of " + launch->mpi.name;
    if (log.spawned > 0) text += fmt::format(" and {} spawned", log.spawned);
    // A killed rank logs no counts.
    const char* bound = !log.world_sizes.empty() && log.finished < get_rank_count() ? "at least " : "";
    if (const std::uint64_t suppressed = count_suppressed(log); suppressed > 0)
        text += fmt::format("; {}{} suppressed", bound, format_count(suppressed, "finding"));
    text += fmt::format("; {}{} checked, {} unchecked", bound, format_count(log.checked, "call"), log.unchecked);
    if (launch && launch->program_status != 0)
        text += fmt::format("; the job ended with status {}", launch->program_status);
    return text;
}

std::string RunSummary::to_text() const {
    std::string text = "mpisafe: " + format_headline() + '\n' + format_finding_list(log) + format_abort_list(log);
    const auto append_line = [&](const std::string& line) { text += line.empty() ? "" : "mpisafe: " + line + '\n'; };
    if (const auto downgraded = std::ranges::count_if(log.findings, &Finding::downgraded); downgraded > 0)
        append_line(fmt::format("{} of the warnings would be an error without --warn-only", downgraded));
    std::ranges::for_each(log.unchecked_reasons, append_line);
    if (!log.write_errors.empty() && log.incomplete_log_count == 0)
        append_line(*log.write_errors.begin() + "; they were kept in memory, and this summary is complete");
    if (log.checked > 0 && !log.checked_beyond_finalize && log.findings.empty() && find_problem().empty())
        append_line("only MPI_Finalize was checked: the layer saw no other communication that it can check");
    append_line(find_problem());
    return text;
}

Json RunSummary::to_json() const {
    Json findings = Json::array();
    for (const Finding& finding : log.findings) findings.push_back(serialize(finding));
    Json merged = Json::array();
    for (const MergedFinding& site : log.merge_findings()) merged.push_back(serialize(site));
    Json aborts = Json::array();
    for (const AbortCall& call : log.aborts) aborts.push_back({{"rank", call.rank}, {"code", call.code}});
    const std::size_t errors = count_errors(log);
    const std::string problem = find_problem();
    Json json{{"format", result_format},
              {"ranks", get_rank_count()},
              {"ranks_started", log.world_sizes.size()},
              {"ranks_finished", log.finished},
              {"ranks_spawned", log.spawned},
              {"exit_status", get_exit_status()},
              {"aborts", aborts},
              {"problem", problem.empty() ? Json() : Json(problem)},
              {"errors", errors},
              {"warnings", log.findings.size() - errors},
              {"suppressed", count_suppressed(log)},
              {"checked", log.checked},
              {"unchecked", log.unchecked},
              {"left_unchecked", log.unchecked_reasons},
              {"merged", merged},
              {"findings", findings}};
    if (launch) {
        json.update({{"command", launch->job.command},
                     {"mpi", launch->mpi.name},
                     {"program_status", launch->program_status},
                     {"environment", describe_environment({launch->mpi})}});
    }
    return json;
}

// One test for the job, so that a clean run is not an empty file, and one for each merged finding.
std::string RunSummary::to_junit() const {
    using enum JUnit::Status;
    JUnit junit("mpisafe");
    const pugi::xml_node job = junit.add_test("mpisafe.job", launch ? quote_for_shell(launch->job.command) : "job");
    if (!find_problem().empty()) {
        JUnit::set_status(job, error, find_problem());
    } else if (get_exit_status() != 0 && count_errors(log) == 0) {
        JUnit::set_status(job, failure, fmt::format("the job ended with status {}", get_exit_status()));
    }
    JUnit::add_output(job, to_text());
    for (const MergedFinding& merged : log.merge_findings()) {
        const Finding& first = merged.first;
        const pugi::xml_node test = junit.add_test("mpisafe." + first.check, format_call_site(first));
        const std::string detail = first.text + '\n' + format_occurrences(merged);
        if (first.is_error()) {
            JUnit::set_status(test, failure, first.text.substr(0, first.text.find('\n')), detail);
        } else if (first.severity == "suppressed") {
            JUnit::set_status(test, skipped, "suppressed " + format_occurrences(merged));
        } else {
            JUnit::add_output(test, detail);
        }
    }
    return junit.to_string();
}

}  // namespace mpisafe
