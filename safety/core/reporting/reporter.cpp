// Formats, deduplicates and counts findings, and writes the events of the findings log.
#include "safety/core/reporting/reporter.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <nlohmann/json.hpp>
#include <system_error>
#include <thread>

#include "safety/core/platform/path_aliases.hpp"
#include "safety/core/platform/python_source_location.hpp"

namespace mpisafe {
namespace {

void append(FindingsLog& log, const nlohmann::json& event) {
    log.append(event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

std::string indent_details(std::string_view message) {
    std::string text;
    for (const char character : message) text += character == '\n' ? "\n  " : std::string(1, character);
    return text;
}

}  // namespace

Reporter::Reporter(const Settings& settings, const RankInfo& rank_info)
    : rank_(rank_info.rank),
      is_strict_(settings.strict),
      warn_only_(settings.warn_only),
      suppressions_(decode_suppressions(settings.suppressions, settings.suppression_rules)),
      run_directory_(settings.run_directory) {
    const std::string& directory = settings.findings_dir;
    if (directory.empty()) return;
    if (const int error_number = log_.open(settings, rank_); error_number != 0) {
        const std::system_error error(error_number, std::generic_category(), "cannot write findings in " + directory);
        // The user did not choose the run directory of `mpisafe run`, and it may not exist on another host.
        if (run_directory_.empty()) throw error;
        note(fmt::format("{}; those of rank {} are only printed", error.what(), rank_));
        run_directory_.clear();
    }
    if (rank_ == RankInfo::unknown_rank) return;
    nlohmann::json start{{"event", "start"}, {"rank", rank_}, {"size", rank_info.size}};
    if (rank_info.spawned) start["spawned"] = true;
    append(log_, start);
}

bool Reporter::is_first_occurrence(Check check, const CallSite& site) {
    const std::lock_guard lock(mutex_);
    return warned_.insert({site.return_address, check}).second;
}

Reporter::Origin Reporter::get_origin(const CallSite& site) {
    {
        const std::lock_guard lock(mutex_);
        if (const auto known = origins_.find(site.return_address); known != origins_.end()) return known->second;
    }
    Dl_info object{};
    const std::string library = dladdr(site.return_address, &object) != 0 ? object.dli_fname : "";
    if (const auto line = get_python_source_location(site.return_address)) return {*line, library};
    Origin origin{site.get_source_location(), library};
    const std::lock_guard lock(mutex_);
    return origins_[site.return_address] = origin;
}

Reporter::Entry& Reporter::get_entry(Check check, const CallSite& site) {
    const Origin origin = get_origin(site);
    const std::lock_guard lock(mutex_);
    const SourceLocation& location = origin.location;
    const auto [entry, is_new] = counters_.try_emplace(
        {get_check_info(check).name, site.function, location.to_string(), origin.library + ':' + location.file});
    if (is_new && has_rule_for(check)) {
        const std::vector<std::string> library_paths = get_object_path_aliases(origin.library, site.return_address);
        const SuppressionTarget target{site.function, location.function, library_paths,
                                       get_source_path_aliases(location.file, library_paths.back()), location.line};
        entry->second.suppressed = std::ranges::any_of(
            suppressions_, [&](const Suppression& rule) { return rule.covers(get_check_info(check).name, target); });
    }
    return *entry;
}

bool Reporter::has_rule_for(Check check) const {
    return std::ranges::any_of(suppressions_,
                               [&](const Suppression& rule) { return rule.covers(get_check_info(check).name); });
}

bool Reporter::is_suppressed(Check check, const CallSite& site) {
    return has_rule_for(check) && get_entry(check, site).second.suppressed;
}

bool Reporter::may_downgrade(Check check) const { return warn_only_ || has_rule_for(check); }

bool Reporter::count_if_downgraded(Check check, const CallSite& site) {
    if (!may_downgrade(check)) return false;
    Entry& entry = get_entry(check, site);
    const std::lock_guard lock(mutex_);
    if (entry.second.is_downgraded_or_suppressed) count_unreported(entry);
    return entry.second.is_downgraded_or_suppressed;
}

bool Reporter::report(const Finding& finding) {
    Entry& entry = get_entry(finding.check, finding.site);
    const auto& [check, call, location, paths] = entry.first;
    FindingCounter& counter = entry.second;
    const Severity level = finding.severity.value_or(get_severity(finding.check));
    const bool is_hard = level == Severity::hard_error;
    const bool downgraded = warn_only_ && level == Severity::error;
    const bool is_error = level != Severity::warning && !downgraded;
    const std::lock_guard lock(mutex_);
    if (finding.suppressed_by_peer && !counter.suppressed) {
        count_unreported(
            *counters_.try_emplace({check, call, "another rank's call", ""}, FindingCounter{.suppressed = true}).first);
        return false;
    }
    const bool is_repeat = downgraded && counter.is_downgraded_or_suppressed;
    counter.is_downgraded_or_suppressed = !is_hard && (counter.suppressed || downgraded);
    if (!is_hard && (counter.suppressed || is_repeat)) {
        count_unreported(entry);
        return false;
    }

    has_reported_ = true;
    const char* severity = is_error ? "error" : "warning";
    const std::string text = fmt::format("mpisafe: {}[{}]: {}\n  {} at {}", severity, check,
                                         indent_details(finding.message), call, location);
    nlohmann::json event{{"event", "finding"}, {"severity", severity}, {"check", check}, {"rank", rank_},
                         {"call", call},       {"location", location}, {"text", text}};
    if (downgraded) event["downgraded"] = true;
    append(log_, event);
    if (!is_error && !counter.is_printed_by_this_rank) counter.is_printed_by_this_rank = is_first_in_job(entry.first);
    if (is_error || counter.is_printed_by_this_rank == true) write_all(STDERR_FILENO, text + '\n');
    return is_error;
}

// Under `mpisafe run`, only one rank prints each warning. The command's summary lists the other ranks.
bool Reporter::is_first_in_job(const FindingKey& key) const {
    if (run_directory_.empty()) return true;
    const auto& [check, call, location, paths] = key;
    const std::string marker_path =
        fmt::format("{}/{:x}", run_directory_, std::hash<std::string>()(check + call + location));
    return mkdir(marker_path.c_str(), S_IRWXU) == 0 || errno != EEXIST;
}

// Logs at powers of two: a killed process loses at most half of the count, and an infinite loop cannot fill the disk.
void Reporter::count_unreported(Entry& entry) {
    if (std::has_single_bit(++entry.second.unreported_count)) log_unreported(entry);
}

void Reporter::log_unreported(Entry& entry) {
    const auto& [check, call, location, paths] = entry.first;
    FindingCounter& counter = entry.second;
    if (counter.unreported_count == counter.logged_count) return;
    append(log_, {{"event", counter.suppressed ? "suppressed" : "repeated"},
                  {"check", check},
                  {"rank", rank_},
                  {"call", call},
                  {"location", location},
                  {"count", counter.unreported_count - counter.logged_count}});
    counter.logged_count = counter.unreported_count;
}

void Reporter::write_summary(std::uint64_t checked, std::uint64_t unchecked) {
    if (has_written_summary_.exchange(true)) return;
    append(log_, {{"event", "counts"}, {"rank", rank_}, {"checked", checked}, {"unchecked", unchecked}});
    std::uint64_t suppressed = 0;
    std::uint64_t repeated = 0;
    const std::lock_guard lock(mutex_);
    for (Entry& entry : counters_) {
        log_unreported(entry);
        std::uint64_t& total = entry.second.suppressed ? suppressed : repeated;
        total += entry.second.unreported_count;
    }
    if (!run_directory_.empty()) return;
    const auto plural = [](std::uint64_t count) { return count == 1 ? "" : "s"; };
    if (suppressed != 0) note(fmt::format("rank {} suppressed {} finding{}", rank_, suppressed, plural(suppressed)));
    if (repeated != 0) note(fmt::format("rank {} repeated its warnings {} time{}", rank_, repeated, plural(repeated)));
}

void Reporter::declare_unchecked(const std::string& message) {
    append(log_, {{"event", "unchecked"}, {"rank", rank_}, {"text", message}});
    if (run_directory_.empty()) note(message);
}

void Reporter::declare_failure(const std::string& message) {
    append(log_, {{"event", "failure"}, {"rank", rank_}, {"text", message}});
    if (is_first_in_job({message, "", "", ""})) note(message);
}

void Reporter::finish(std::uint64_t checked, std::uint64_t unchecked) {
    append(log_, {{"event", "finish"}, {"rank", rank_}, {"checked", checked}, {"unchecked", unchecked}});
}

void Reporter::abort(int code) {
    has_aborted_ = true;
    append(log_, {{"event", "abort"}, {"rank", rank_}, {"code", code}});
}

void Reporter::note(const std::string& message) { write_all(STDERR_FILENO, "mpisafe: " + message + '\n'); }

void Reporter::flush_before_abort() {
    using namespace std::chrono_literals;
    struct stat status {};
    if (fstat(STDERR_FILENO, &status) == 0 && S_ISFIFO(status.st_mode)) {
        int unread = 0;
        for (int attempt = 0; attempt < 1000 && ioctl(STDERR_FILENO, FIONREAD, &unread) == 0 && unread > 0; ++attempt) {
            std::this_thread::sleep_for(1ms);
        }
    }
    std::this_thread::sleep_for(50ms);
}

}  // namespace mpisafe
