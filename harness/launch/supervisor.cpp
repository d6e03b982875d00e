// mpisafe-supervisor PARENT_PID [--temporary-directory DIR]... COMMAND...
//
// Runs a command and kills every descendant that it leaves behind. Launchers put ranks in their own process groups and
// sessions, so the supervisor is a subreaper instead of signaling a group. As a separate process it can still clean up
// after the harness is killed, and then also removes the temporary directories.
#include "harness/launch/supervisor.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "safety/core/platform/parent_process.hpp"

namespace mpisafe::supervisor {
namespace {

using Clock = std::chrono::steady_clock;

// Time for a launcher to terminate remote ranks and remove its shared-memory files. Open MPI takes two seconds.
constexpr std::chrono::seconds grace_period{5};

// A killed child's children are reparented to this process. Only unreaped children are signaled, so no PID can have
// been reused.
void kill_descendants() {
    for (pid_t reaped = 0; (reaped = waitpid(-1, nullptr, WNOHANG)) >= 0;) {
        if (reaped > 0) continue;
        bool killed = false;
        for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
            const pid_t pid = std::atoi(entry.path().filename().c_str());
            if (pid > 0 && get_parent_pid(pid) == getpid()) killed |= kill(pid, SIGKILL) == 0;
        }
        if (!killed) return;  // the remaining children belong to another user
        waitpid(-1, nullptr, 0);
    }
}

int wait_for_child(pid_t command, const sigset_t& signals) {
    std::optional<Clock::time_point> deadline;
    for (;;) {
        const timespec poll_interval{.tv_sec = 0, .tv_nsec = 100'000'000};
        const int signal = sigtimedwait(&signals, nullptr, deadline ? &poll_interval : nullptr);
        int status = 0;
        for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
            if (ended == command) return to_shell_status(status);
        }
        if (signal > 0 && signal != SIGCHLD) {
            if (signal != terminate_without_relay) kill(command, signal);
            if (is_terminating(signal) && !deadline) deadline = Clock::now() + grace_period;
        }
        if (deadline && Clock::now() > *deadline) kill(command, SIGKILL);
    }
}

int supervise(pid_t parent, char** command) {
    std::vector<std::filesystem::path> temporary_directories;
    for (; command[1] != nullptr && command[2] != nullptr && std::strcmp(*command, temporary_directory_option) == 0;
         command += 2)
        temporary_directories.emplace_back(command[1]);
    sigset_t signals;
    sigset_t previous_mask;
    sigemptyset(&signals);
    for (const int signal : relayed_signals) sigaddset(&signals, signal);
    sigaddset(&signals, terminate_without_relay);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, &previous_mask);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent) return EXIT_FAILURE;

    const pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        sigprocmask(SIG_SETMASK, &previous_mask, nullptr);
        execvp(command[0], command);
    }
    if (child <= 0) {
        std::fprintf(stderr, "mpisafe: cannot start '%s': %s\n", command[0], std::strerror(errno));
        return 127;
    }
    // The command stays in the foreground process group, to read the terminal. The supervisor leaves that group, to
    // survive a SIGKILL to it.
    setpgid(0, 0);
    const int status = wait_for_child(child, signals);
    kill_descendants();
    for (const std::filesystem::path& directory : temporary_directories) {
        std::error_code ignored;
        if (getppid() != parent) std::filesystem::remove_all(directory, ignored);
    }
    return status;
}

}  // namespace
}  // namespace mpisafe::supervisor

int main(int argc, char** argv) {
    if (argc < 3) {
        std::fputs("mpisafe-supervisor is started by the mpisafe command.\n", stderr);
        return EXIT_FAILURE;
    }
    return mpisafe::supervisor::supervise(std::atoi(argv[1]), argv + 2);
}
