// Writes one process's findings to standard error and, optionally, to its findings log. Also decides which errors are
// downgraded by --warn-only or suppressed by a rule.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>

#include "safety/core/config/checks.hpp"
#include "safety/core/config/settings.hpp"
#include "safety/core/config/suppressions.hpp"
#include "safety/core/platform/call_site.hpp"
#include "safety/core/reporting/findings_log.hpp"

namespace mpisafe {

struct Finding {
    Check check;
    std::string message;  // a headline, then any lines of detail
    CallSite site;
    std::optional<Severity> severity{};  // overrides the registry's severity
    bool suppressed_by_peer = false;     // in a collective, another rank's call site matches a suppression
};

// A process's rank in its job.
struct RankInfo {
    static constexpr int unknown_rank = -1;

    int rank = unknown_rank;
    int size = 0;
    bool spawned = false;
};

class Reporter {
public:
    // Throws if the log cannot be created, or if the mpisafe command did not pass the suppression rules.
    Reporter(const Settings& settings, const RankInfo& rank_info);

    Severity get_severity(Check check) const {
        return is_strict_ ? get_check_info(check).strict_severity : get_check_info(check).severity;
    }
    bool is_warning(Check check) const { return get_severity(check) == Severity::warning; }

    // Reports the message that `format` returns, unless it repeats a warning or a downgraded error at `site`. Returns
    // the same as report().
    template <class Format>
    bool report_unless_repeated(Check check, const CallSite& site, Format format) {
        const bool is_repeat = is_warning(check) ? !is_first_occurrence(check, site) : count_if_downgraded(check, site);
        return !is_repeat && report({check, format(), site});
    }
    // Returns true if the call must fail. After a downgraded or suppressed error, it must proceed as without the layer.
    bool report(const Finding& finding);
    // If `check` was downgraded or suppressed at `site` before, counts a repeat and returns true, which saves
    // formatting.
    bool count_if_downgraded(Check check, const CallSite& site);
    bool is_suppressed(Check check, const CallSite& site);
    bool is_downgraded_or_suppressed(Check check, const CallSite& site) {
        return warn_only_ || is_suppressed(check, site);
    }
    // Whether `check` may be downgraded or suppressed at any call site.
    bool may_downgrade(Check check) const;

    bool has_reported() const { return has_reported_; }
    void abort(int code);
    bool has_aborted() const { return has_aborted_; }
    void finish(std::uint64_t checked, std::uint64_t unchecked);
    // Call on every exit path. Logs the message counts, and prints the numbers of suppressed and repeated findings.
    void write_summary(std::uint64_t checked, std::uint64_t unchecked);

    // Record, for the job's summary, what is not checked, or why the job cannot be checked at all.
    void declare_unchecked(const std::string& message);
    void declare_failure(const std::string& message);
    // Prints a `message` that is not a finding.
    static void note(const std::string& message);
    // Waits briefly for the launcher to forward standard error, which it may discard once the job aborts.
    static void flush_before_abort();

private:
    // The check, the call, the printed location, and the full paths, which distinguish files of the same name.
    using FindingKey = std::tuple<std::string, std::string, std::string, std::string>;
    struct Origin {
        SourceLocation location;
        std::string library;  // the dynamic loader's name for the shared library or program
    };
    struct FindingCounter {
        bool suppressed = false;
        bool is_downgraded_or_suppressed = false;
        std::optional<bool> is_printed_by_this_rank{};
        std::uint64_t unreported_count = 0;
        std::uint64_t logged_count = 0;  // the part of unreported_count that is already in the log
    };
    using Entry = std::pair<const FindingKey, FindingCounter>;

    bool is_first_occurrence(Check check, const CallSite& site);
    bool has_rule_for(Check check) const;
    Origin get_origin(const CallSite& site);
    Entry& get_entry(Check check, const CallSite& site);
    // The next two functions require mutex_.
    void count_unreported(Entry& entry);
    void log_unreported(Entry& entry);
    bool is_first_in_job(const FindingKey& key) const;

    int rank_;
    bool is_strict_;
    bool warn_only_;
    std::vector<Suppression> suppressions_;
    std::string run_directory_;
    FindingsLog log_;
    std::atomic<bool> has_reported_ = false;
    std::atomic<bool> has_aborted_ = false;
    std::atomic<bool> has_written_summary_ = false;
    std::mutex mutex_;
    std::set<std::pair<const void*, Check>> warned_;
    std::map<const void*, Origin> origins_;
    std::map<FindingKey, FindingCounter> counters_;
};

}  // namespace mpisafe
