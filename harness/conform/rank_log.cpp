#include "harness/conform/rank_log.hpp"

#include <algorithm>
#include <fstream>

namespace mpisafe {
namespace {

constexpr std::string_view event_marker = "[mpisafe-cases ";
constexpr std::size_t max_recorded_output_bytes = 16384;  // for each rank and case

void assign_if_empty(std::string& field, std::string_view text) {
    if (field.empty()) field = text;
}

// "error[type-mismatch]", if the line starts a finding of this severity.
std::string_view extract_finding(std::string_view line, const std::string& severity) {
    constexpr std::string_view prefix = "mpisafe: ";
    const std::size_t start = line.find(std::string(prefix) + severity + '[');
    if (start == std::string_view::npos) return {};
    line.remove_prefix(start + prefix.size());
    return line.substr(0, line.find(']') + 1);
}

void add_output(RankRecord& record, std::string_view line) {
    assign_if_empty(record.checker_error, extract_finding(line, "error"));
    // A stall warning indicates a slow machine, not an error in the program.
    const std::string_view warning = extract_finding(line, "warning");
    if (warning != "warning[stall]") assign_if_empty(record.checker_warning, warning);
    if (record.output.size() < max_recorded_output_bytes)
        record.output.append(line.substr(0, max_recorded_output_bytes)).push_back('\n');
}

// Removes and returns the first word.
std::string_view pop_token(std::string_view& text) {
    const std::string_view argument = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(argument.size() + 1, text.size()));
    return argument;
}

}  // namespace

bool RankLog::add(std::string_view line) {
    // Output without a trailing newline shares its line with the next event.
    const std::size_t marker = line.find(event_marker);
    if (marker != 0) add_output(get_current_record(), line.substr(0, marker));
    if (marker == std::string_view::npos) return false;

    std::string_view detail = line.substr(marker + event_marker.size());
    const std::string rank_token(pop_token(detail));
    const std::string_view event = pop_token(detail);
    RankRecord& record = get_current_record();
    if (event == "waiting") {
        if (!detail.empty()) record.waiting_in = detail;
        has_reported_waiting = true;
        return false;
    }
    if (event == "start") {
        rank = std::atoi(rank_token.c_str());
        world_size = std::atoi(std::string(detail).c_str());
    }
    if (event == "maps") shared_memory.emplace_back(detail);
    if (event == "ready") record.ready = true;
    if (event == "end") record.ended = true;
    if (event == "unsupported") assign_if_empty(record.unsupported, detail);
    if (event == "wrong") assign_if_empty(record.wrong, detail);
    if (event == "overrun") assign_if_empty(record.overrun, detail);
    if (event == "signal") assign_if_empty(record.signal, detail);
    if (event == "leave") record.exit_reason = detail;
    if (event == "outlived") record.outlived = true;
    if (event == "note" || event == "fact") {
        const std::string key(pop_token(detail));
        (event == "note" ? record.rank_values : record.case_values)[key] = detail;
    }
    if (event == "finalize") finalizing = true;
    if (event == "exit") exited = true;
    if (event == "error") {
        // A call that fails repeatedly is not progress.
        if (!record.error.empty()) return false;
        record.error = detail;
    }
    record.waiting_in.clear();
    if (event == "begin") cases.emplace_back();
    return true;
}

bool RankLogReader::update() {
    bool progress = false;
    for (const auto& entry : std::filesystem::directory_iterator(directory_)) {
        if (entry.path().extension() != ".log") continue;
        File& file = files_[entry.path()];
        std::ifstream stream(entry.path());
        stream.seekg(file.read_offset);
        for (std::string line; std::getline(stream, line) && !stream.eof();) {
            file.read_offset += static_cast<std::streamoff>(line.size() + 1);
            progress = file.log.add(line) || progress;
        }
    }
    bool is_round_complete =
        std::ranges::any_of(files_, [](const auto& entry) { return entry.second.log.has_reported_waiting; });
    for (auto& [path, file] : files_) {
        is_round_complete = is_round_complete && (file.log.has_reported_waiting || file.log.exited ||
                                                  !file.log.get_current_record().exit_reason.empty());
    }
    if (progress || is_round_complete) {
        idle_round_count_ = progress ? 0 : idle_round_count_ + 1;
        for (auto& [path, file] : files_) file.log.has_reported_waiting = false;
    }
    return progress;
}

std::vector<const RankLog*> RankLogReader::get_logs() const {
    std::vector<const RankLog*> logs;
    logs.reserve(files_.size());
    for (const auto& [path, file] : files_) logs.push_back(&file.log);
    std::ranges::sort(logs, {}, &RankLog::rank);
    return logs;
}

}  // namespace mpisafe
