// Identifies local ranks by their PMI environment variables, and the layer by their memory maps.
#include "safety/core/platform/local_ranks.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <utility>

#include "safety/core/platform/parent_process.hpp"

namespace mpisafe {
namespace {

constexpr const char* marker_name = "mpisafe-rank";

// Returns an empty string if `process` has exited or belongs to another user.
std::string read_proc_file(int process, const char* name) {
    std::ostringstream text;
    text << std::ifstream("/proc/" + std::to_string(process) + '/' + name).rdbuf();
    return text.str();
}

struct Identity {
    std::string rank;
    std::string job;  // the same launcher may also have started spawned jobs
};

Identity get_identity(int process) {
    const std::string variables = '\0' + read_proc_file(process, "environ");
    const auto value = [&](const std::string& name) -> std::string {
        const std::size_t start = variables.find('\0' + name + '=');
        return start == std::string::npos ? "" : variables.c_str() + start + name.size() + 2;
    };
    return {value("PMIX_RANK").empty() ? value("PMI_RANK") : value("PMIX_RANK"),
            value("PMIX_NAMESPACE") + ' ' + value("PMI_SIZE")};
}

// The nearest ancestor that is not itself part of a rank, as a script or a debugger would be.
int find_launcher(int process) {
    while (process > 1 && !get_identity(process).rank.empty()) process = get_parent_pid(process);
    return process;
}

}  // namespace

std::string get_launched_rank() { return get_identity(getpid()).rank; }

void mark_process_interposed() {
    const int file = memfd_create(marker_name, MFD_CLOEXEC);
    if (file < 0) return;
    static_cast<void>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE, file, 0));
    close(file);
}

LocalRanks::LocalRanks()
    : launcher_(find_launcher(getpid())),
      lock_(open(("/proc/" + std::to_string(launcher_)).c_str(), O_RDONLY | O_CLOEXEC)) {}

LocalRanks::~LocalRanks() {
    if (lock_ >= 0) close(lock_);
}

bool LocalRanks::try_become_monitor() const { return lock_ < 0 || flock(lock_, LOCK_EX | LOCK_NB) == 0; }

std::optional<std::string> LocalRanks::find_uninterposed_rank() {
    const Identity own = get_identity(getpid());
    if (own.rank.empty() || launcher_ <= 1) return std::nullopt;
    std::set<std::string> interposed_ranks{own.rank};
    std::map<int, std::string> uninterposed_ranks;
    std::error_code error;
    for (std::filesystem::directory_iterator entry("/proc", error), end; !error && entry != end;
         entry.increment(error)) {
        const int process = std::atoi(entry->path().filename().c_str());
        const Identity other = get_identity(process);
        if (other.rank.empty() || other.job != own.job || find_launcher(process) != launcher_) continue;
        const std::string maps = read_proc_file(process, "maps");
        const auto has = [&](const std::string& name) { return maps.find(name) != std::string::npos; };
        if (has(std::string("/memfd:") + marker_name)) interposed_ranks.insert(other.rank);
        if (has("/libmpi") && !has("/libmpisafe")) uninterposed_ranks[process] = other.rank;
    }
    const std::set<int> previous_suspects = std::exchange(suspects_, {});
    for (const auto& [process, rank] : uninterposed_ranks) {
        if (interposed_ranks.contains(rank)) continue;
        if (previous_suspects.contains(process)) return rank;
        suspects_.insert(process);
    }
    return std::nullopt;
}

}  // namespace mpisafe
