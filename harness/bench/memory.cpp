#include "harness/bench/memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <sstream>

#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace {

namespace fs = std::filesystem;

constexpr double mib = 1 << 20;
constexpr double gib = 1 << 30;
constexpr double reserved_bytes = 256 * mib;

// The number after `key` at the start of a line; without a key, the file's first word.
std::optional<double> read_number(const fs::path& file, const std::string& key = "") {
    std::ifstream lines(file);
    for (std::string line; std::getline(lines, line);) {
        double number = 0;
        if (line.starts_with(key) && std::istringstream(line.substr(key.size())) >> number) return number;
    }
    return {};
}

struct CgroupController {
    const char* marker;  // precedes the group's path in /proc/self/cgroup
    const char* root;
    const char* limit;
    const char* usage;
    const char* reclaimable;
};

constexpr CgroupController version_1{":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes",
                                     "memory.usage_in_bytes", "total_inactive_file "};
constexpr CgroupController version_2{"0::", "/sys/fs/cgroup", "memory.max", "memory.current", "inactive_file "};

// A limit may be set on any ancestor.
double get_cgroup_headroom(const CgroupController& controller, fs::path group) {
    double headroom = std::numeric_limits<double>::max();
    for (;; group = group.parent_path()) {
        const fs::path directory = controller.root / group.relative_path();
        if (const auto limit = read_number(directory / controller.limit)) {
            headroom =
                std::min(headroom, *limit - read_number(directory / controller.usage).value_or(0) +
                                       read_number(directory / "memory.stat", controller.reclaimable).value_or(0));
        }
        if (!group.has_relative_path()) return headroom;
    }
}

}  // namespace

double get_available_memory() {
    double available = 1024 * read_number("/proc/meminfo", "MemAvailable:").value_or(gib * gib);
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        for (const CgroupController& controller : {version_1, version_2}) {
            const std::string_view marker = controller.marker;
            if (const auto position = line.find(marker); position != std::string::npos) {
                available = std::min(available, get_cgroup_headroom(controller, line.substr(position + marker.size())));
            }
        }
    }
    return available;
}

// A fixed amount per rank, and a small amount per pair of ranks.
double estimate_rank_memory(int ranks) { return reserved_bytes + ranks * (8 * mib + ranks * 8192.0); }

void require_rank_memory(int ranks, double available) {
    const double needed = estimate_rank_memory(ranks);
    if (needed <= available) return;
    throw UserError(fmt::format(
        "the group benchmarks need about {:.1f} GiB of memory for {} ranks, but {:.1f} GiB is free; request "
        "fewer with --group-ranks",
        needed / gib, ranks, available / gib));
}

bool MemoryMonitor::check_exhausted() {
    const auto now = std::chrono::steady_clock::now();
    if (!is_exhausted_ && now - last_check_time_ > std::chrono::milliseconds(100)) {
        last_check_time_ = now;
        is_exhausted_ = get_available_memory() < reserved_bytes;
    }
    return is_exhausted_;
}

}  // namespace mpisafe
