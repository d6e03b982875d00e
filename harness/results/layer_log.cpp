#include "harness/results/layer_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "harness/support/files.hpp"
#include "harness/support/json.hpp"
#include "safety/core/reporting/findings_log.hpp"

namespace mpisafe {
namespace {

// The state of one process's log after the events read so far.
struct ProcessLog {
    bool spawned = false;
    bool finished = false;
    std::uint64_t checked = 0;
    std::uint64_t unchecked = 0;
};

void add_event(LayerLog& log, ProcessLog& process, const Json& event) try {
    const auto text = [&](const char* key) { return event.value(key, ""); };
    const auto finding = [&](const std::string& severity) {
        return Finding{
            severity,         text("check"), event.value("rank", -1),          text("call"),
            text("location"), text("text"),  event.value("downgraded", false), event.value("count", std::uint64_t{1})};
    };
    const std::string kind = text("event");
    if (kind == "start") {
        process.spawned = event.value("spawned", false);
        if (process.spawned) {
            ++log.spawned;
        } else {
            log.world_sizes.push_back(event.value("size", 0));
        }
    } else if (kind == "finding") {
        log.findings.push_back(finding(text("severity")));
    } else if (kind == "suppressed" || kind == "repeated") {
        log.counted_only.push_back(finding(kind == "repeated" ? "warning" : kind));
    } else if (kind == "abort") {
        log.aborts.push_back({event.value("rank", -1), event.value("code", 0)});
    } else if (kind == "finish" || kind == "counts") {
        if (kind == "finish" && !process.spawned) ++log.finished;
        process.checked = event.value("checked", std::uint64_t{0});
        process.unchecked = event.value("unchecked", std::uint64_t{0});
        process.finished |= kind == "finish";
    } else if (kind == "unchecked" || kind == "failure") {
        (kind == "failure" ? log.failures : log.unchecked_reasons).insert(text("text"));
    }
} catch (const Json::type_error&) {  // skip the malformed event, and keep all others
}

// The JSON parser requires UTF-8, but a file or communicator name may be in another encoding.
Json parse_event(const std::string& line) { return Json::parse(to_valid_utf8(line), nullptr, false); }

struct LogText {
    std::string events;
    int write_errno = 0;
    bool has_fallback_events = false;
};

// The entry of the process that wrote NAME.jsonl or NAME.errno<N>.jsonl.
LogText& get_log_text(std::map<std::string, LogText>& texts, const std::filesystem::path& file) {
    const std::string marker = file.stem().extension();
    if (!marker.starts_with(FindingsLog::error_marker)) return texts[file.stem()];
    LogText& text = texts[file.stem().stem()];
    text.write_errno = std::atoi(marker.substr(FindingsLog::error_marker.size()).c_str());
    return text;
}

std::map<std::string, LogText> read_log_texts(const std::filesystem::path& directory,
                                              const std::string& fallback_text) {
    std::map<std::string, LogText> texts;
    for (const std::filesystem::path& file : list_layer_log_files(directory))
        get_log_text(texts, file).events = read_file(file);
    std::istringstream lines(fallback_text);
    for (std::string name, event; std::getline(lines, name, '\t') && std::getline(lines, event);) {
        LogText& text = get_log_text(texts, name);
        // The event whose write failed is repeated in the fallback log.
        text.events.erase(text.events.rfind('\n') + 1);
        text.events += event + '\n';
        text.has_fallback_events = true;
    }
    return texts;
}

}  // namespace

std::vector<MergedFinding> LayerLog::merge_findings() const {
    std::map<std::tuple<bool, std::string, std::string, std::string, std::string>, MergedFinding> findings_by_site;
    for (const std::vector<Finding>* list : {&findings, &counted_only}) {
        for (const Finding& finding : *list) {
            const std::tuple site{finding.severity == "suppressed", finding.severity, finding.check, finding.call,
                                  finding.location};
            MergedFinding& merged = findings_by_site.try_emplace(site, MergedFinding{finding}).first->second;
            merged.count += finding.count;
            merged.ranks.insert(finding.rank);
        }
    }
    std::vector<MergedFinding> result;
    result.reserve(findings_by_site.size());
    for (auto& [site, merged] : findings_by_site) result.push_back(std::move(merged));
    return result;
}

std::vector<std::filesystem::path> list_layer_log_files(const std::filesystem::path& directory) {
    std::vector<std::filesystem::path> files;
    for (const auto& entry : std::filesystem::directory_iterator(directory)) {
        if (entry.path().extension() == FindingsLog::extension) files.push_back(entry);
    }
    std::ranges::sort(files);
    return files;
}

LayerLog read_layer_log(const std::filesystem::path& directory, const std::string& fallback_text) {
    LayerLog log;
    for (const auto& [name, text] : read_log_texts(directory, fallback_text)) {
        if (text.write_errno != 0) {
            log.write_errors.insert(
                fmt::format("cannot write findings in '{}': {}", directory.string(), std::strerror(text.write_errno)));
            if (!text.has_fallback_events) ++log.incomplete_log_count;
        }
        std::istringstream lines(text.events);
        ProcessLog process;
        for (std::string line; std::getline(lines, line);) {
            if (const Json event = parse_event(line); event.is_object()) add_event(log, process, event);
        }
        log.checked += process.checked;
        log.unchecked += process.unchecked;
        log.checked_beyond_finalize |= process.checked > (process.finished ? 1U : 0U);
    }
    std::ranges::stable_sort(log.findings, {}, &Finding::rank);
    std::ranges::stable_sort(log.aborts, {}, &AbortCall::rank);
    return log;
}

}  // namespace mpisafe
