// Creates the findings log, and switches to the fallback log after a write error.
#include "safety/core/reporting/findings_log.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

namespace mpisafe {
namespace {

// On another host `path` is absent, or is an unrelated process's file. The memfd is named after the run's directory.
int open_fallback_log(const std::string& path, const std::string& run_name) {
    std::error_code error;
    const std::string target = std::filesystem::read_symlink(path, error);
    if (run_name.empty() || !target.starts_with("/memfd:" + run_name)) return -1;
    return open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
}

}  // namespace

int write_all(int descriptor, std::string_view text) {
    while (!text.empty()) {
        const ssize_t written = write(descriptor, text.data(), text.size());
        if (written < 0 && errno != EINTR) return errno;
        if (written > 0) text.remove_prefix(written);
    }
    return 0;
}

int FindingsLog::open(const Settings& settings, int rank) {
    fallback_path_ = settings.fallback_log;
    run_name_ = std::filesystem::path(settings.run_directory).filename();
    std::error_code reported_by_mkostemps;
    std::filesystem::create_directories(settings.findings_dir, reported_by_mkostemps);
    path_ = fmt::format("{}/rank{}-XXXXXX{}", settings.findings_dir, rank, extension);
    descriptor_ = mkostemps(path_.data(), extension.size(), O_APPEND | O_CLOEXEC);
    if (descriptor_ >= 0) return 0;
    const int error_number = errno;
    path_ = fmt::format("{}/rank{}-pid{}{}", settings.findings_dir, rank, getpid(), extension);
    record_failure(error_number);
    return descriptor_ >= 0 ? 0 : error_number;
}

void FindingsLog::append(const std::string& event) {
    const std::lock_guard lock(mutex_);
    if (descriptor_ < 0) return;
    const int error_number = write_all(descriptor_, line_prefix_ + event + '\n');
    if (error_number == 0 || has_failed_) return;
    record_failure(error_number);
    write_all(descriptor_, line_prefix_ + event + '\n');
}

void FindingsLog::record_failure(int error_number) {
    has_failed_ = true;
    std::filesystem::path marked_path = path_;
    marked_path.replace_extension(fmt::format("{}{}{}", error_marker, error_number, extension));
    std::rename(path_.c_str(), marked_path.c_str());
    const int fallback = open_fallback_log(fallback_path_, run_name_);
    if (fallback < 0) {
        line_prefix_ = '\n';  // keep trying the file, where a failed write may have left part of a line
        return;
    }
    if (descriptor_ >= 0) close(descriptor_);
    descriptor_ = fallback;
    line_prefix_ = marked_path.filename().string() + '\t';
}

}  // namespace mpisafe
