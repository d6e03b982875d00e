// Runs a command under mpisafe-supervisor, so that none of its descendants outlives it.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mpisafe {

using Command = std::vector<std::string>;
using Variables = std::map<std::string, std::string>;
using Seconds = std::chrono::duration<double>;

enum class Streams {
    captured,  // stdin is /dev/null; stdout and stderr are stored in the result
    inherited  // this process's stdin, stdout and stderr
};

struct ProcessResult {
    enum class Termination { exited, timed_out, stopped };
    Termination termination = Termination::exited;
    int status = 0;  // as a shell gives it: 128 + N after signal N, 127 if the command could not be started
    std::string output;
    std::string errors;
    Seconds elapsed{};

    bool succeeded() const { return termination == Termination::exited && status == 0; }
};

struct ProcessOptions {
    Streams streams = Streams::captured;
    std::optional<Seconds> timeout{};
    // Called with the result so far whenever output arrives, and at least every 20 ms. Return false to stop the job.
    std::function<bool(const ProcessResult&)> should_continue{};
    // Directories that the supervisor removes if this process is killed.
    std::vector<std::string> temporary_directories{};
};

// Thrown after SIGINT, SIGTERM or SIGHUP, once the command has exited; main() then re-raises the signal. Not derived
// from std::exception, so that ordinary error handlers do not catch it.
struct Interrupted {
    int signal;
};

// `variables` are added to this process's environment. Several threads may call this at once.
ProcessResult run_process(const Command& command, const Variables& variables, const ProcessOptions& process_options);

// `command` as a POSIX shell command line.
std::string quote_for_shell(const Command& command);

// Whether `text` is non-empty and contains only letters, digits and `extra_characters`.
bool is_valid_name(std::string_view text, std::string_view extra_characters);

// Empty if the variable is not set.
std::string get_environment_variable(const char* variable);

// This process's environment.
Variables get_environment();

// For exec: null-terminated pointers into `arguments`.
std::vector<char*> to_argv(const std::vector<std::string>& arguments);

}  // namespace mpisafe
