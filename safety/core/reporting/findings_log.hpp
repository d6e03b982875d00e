// Writes one process's file of JSON lines in MPISAFE_FINDINGS_DIR, which harness/ reads.
//
// When a write fails, as on a full disk, the file is renamed from NAME.jsonl to NAME.errno<N>.jsonl, which needs no
// disk space. Under `mpisafe run`, the remaining events then go to the fallback log: a memfd of that command, shared by
// the ranks on its host, in which each line is "NAME.errno<N>.jsonl<TAB>EVENT".
#pragma once

#include <mutex>
#include <string>
#include <string_view>

#include "safety/core/config/settings.hpp"

namespace mpisafe {

// Retries after EINTR and short writes. Returns 0 or the errno. One call for each text keeps the lines of different
// ranks and threads apart.
int write_all(int descriptor, std::string_view text);

class FindingsLog {
public:
    static constexpr std::string_view extension = ".jsonl";
    static constexpr std::string_view error_marker = ".errno";

    // Creates the file in settings.findings_dir. Returns 0, or the errno if there is no fallback log either.
    int open(const Settings& settings, int rank);
    // Does nothing unless open() has succeeded. Thread-safe.
    void append(const std::string& event);

private:
    void record_failure(int error_number);

    std::mutex mutex_;
    int descriptor_ = -1;
    std::string path_;
    std::string fallback_path_;
    std::string run_name_;
    std::string line_prefix_;
    bool has_failed_ = false;
};

}  // namespace mpisafe
