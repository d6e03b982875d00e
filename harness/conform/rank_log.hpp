// Incrementally reads the rank logs of one launch. docs/conformance.md lists the events.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace mpisafe {

// The events of one rank in one case. Each string holds the first event of its kind, or is empty.
struct RankRecord {
    using Values = std::map<std::string, std::string>;

    bool ready = false;
    bool ended = false;
    std::string unsupported;
    std::string error;  // "MPI_ERR_TRUNCATE from MPI_Recv"
    std::string wrong;
    std::string overrun;
    std::string signal;
    std::string waiting_in;
    std::string checker_error;    // "error[type-mismatch]"
    std::string checker_warning;  // "warning[type-portability]"
    std::string output;
    std::string exit_reason;  // how the rank terminated deliberately: "exited with 3"
    bool outlived = false;    // it was still running some time after the launcher had returned
    Values rank_values;       // from "note" events
    Values case_values;       // from "fact" events
};

struct RankLog {
    int rank = -1;
    int world_size = 0;                                // 0 until MPI_Init has returned
    std::vector<std::filesystem::path> shared_memory;  // files that the library made for this job
    RankRecord prologue;
    std::vector<RankRecord> cases;  // the started cases
    RankRecord epilogue;
    bool finalizing = false;
    bool exited = false;

    // Parses one line. Returns whether it shows progress.
    bool add(std::string_view line);
    RankRecord& get_current_record() { return finalizing ? epilogue : cases.empty() ? prologue : cases.back(); }
    bool has_reported_waiting = false;  // in the current idle round
};

class RankLogReader {
public:
    explicit RankLogReader(std::filesystem::path directory) : directory_(std::move(directory)) {}

    // Reads the appended lines. Returns whether any rank has made progress.
    bool update();
    // The number of rounds since the last progress. A round ends when every live rank has logged "waiting".
    int get_idle_round_count() const { return idle_round_count_; }
    // In rank order.
    std::vector<const RankLog*> get_logs() const;

private:
    struct File {
        std::streamoff read_offset = 0;
        RankLog log;
    };
    std::filesystem::path directory_;
    std::map<std::filesystem::path, File> files_;
    int idle_round_count_ = 0;
};

}  // namespace mpisafe
