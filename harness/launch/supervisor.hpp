// The protocol between the harness and mpisafe-supervisor.
#pragma once

#include <sys/wait.h>

#include <array>
#include <csignal>

namespace mpisafe::supervisor {

inline constexpr const char* temporary_directory_option = "--temporary-directory";

// Forwarded to the command.
inline constexpr std::array relayed_signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};

// Terminates the job like SIGTERM, but is not forwarded: the command has already received a signal.
inline constexpr int terminate_without_relay = SIGALRM;

constexpr bool is_terminating(int signal) { return signal != SIGUSR1 && signal != SIGUSR2; }

inline int to_shell_status(int wait_status) {
    return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

}  // namespace mpisafe::supervisor
