#include "conformance/runner/event_log.hpp"

#include <fcntl.h>
#include <mpi.h>
#include <sys/file.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "conformance/runner/error_classes.hpp"

namespace mpisafe::conformance::event_log {
namespace {

constexpr std::array fatal_signals{NAMED(SIGSEGV), NAMED(SIGBUS), NAMED(SIGFPE), NAMED(SIGILL), NAMED(SIGABRT)};

std::string& prefix = *new std::string("[mpisafe-cases ?] ");  // never destroyed: the watchdog writes during exit
std::atomic<const char*> latest_call = "";
thread_local const char* thread_call = "";
std::atomic<int> error_count = 0;

void record_signal(int number) {
    for (const auto& [value, name] : fatal_signals) {
        if (value == number) record("signal", name);
    }
    std::signal(number, SIG_DFL);
    std::raise(number);
}

}  // namespace

void redirect_to(const std::string& directory) {
    std::string path = directory + "/XXXXXX.log";
    const int file = mkostemps(path.data(), 4, O_APPEND);
    if (file < 0) throw std::system_error(errno, std::generic_category(), "cannot write a log in " + directory);
    flock(file, LOCK_EX);
    dup2(file, STDOUT_FILENO);
    dup2(file, STDERR_FILENO);
    close(file);
    setvbuf(stdout, nullptr, _IOLBF, 0);
}

void start(int rank, int size) {
    prefix = "[mpisafe-cases " + std::to_string(rank) + "] ";
    for (const NamedConstant& signal : fatal_signals) std::signal(signal.value, record_signal);
    // MPICH 5 removes these files only in MPI_Finalize, which many cases never reach.
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        const std::size_t path = line.find("/dev/shm/mpich_");
        if (path != std::string::npos && !line.ends_with("(deleted)")) record("maps", line.substr(path));
    }
    record("start", std::to_string(size));
}

void record(std::string_view event, std::string_view detail) {
    const auto to_iovec = [](std::string_view text) { return iovec{const_cast<char*>(text.data()), text.size()}; };
    const std::array line{to_iovec(prefix), to_iovec(event), to_iovec(detail.empty() ? "" : " "), to_iovec(detail),
                          to_iovec("\n")};
    if (writev(STDERR_FILENO, line.data(), line.size()) < 0) _exit(EXIT_FAILURE);
}

void record_rank_value(const std::string& key, const std::string& value) { record("note", key + ' ' + value); }

void record_case_value(const std::string& key, const std::string& value) { record("fact", key + ' ' + value); }

void begin_call(const char* call) { latest_call = thread_call = call; }

bool end_call(int code) {
    latest_call = "";
    if (code == MPI_SUCCESS) return true;
    ++error_count;
    record("error", get_error_class_name(code) + " from " + thread_call);
    return false;
}

const char* get_current_call() { return latest_call; }

int get_error_count() { return error_count; }

}  // namespace mpisafe::conformance::event_log
