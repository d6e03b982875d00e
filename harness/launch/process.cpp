#include "harness/launch/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <system_error>

#include "harness/launch/signal_relay.hpp"
#include "harness/launch/supervisor.hpp"
#include "harness/support/files.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace {

constexpr int poll_period_ms = 20;
// A rank that prints in an endless loop must not exhaust memory.
constexpr std::size_t max_captured_bytes = std::size_t{256} << 20;

class Pipe {
public:
    Pipe() {
        if (pipe2(ends_.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
    }
    ~Pipe() { std::ranges::for_each(ends_, close_end); }
    Pipe(const Pipe&) = delete;
    Pipe& operator=(const Pipe&) = delete;

    int reader() const { return ends_[0]; }
    int writer() const { return ends_[1]; }
    void close_writer() { close_end(ends_[1]); }

    void read_into(std::string& text) {
        std::array<char, 1 << 16> block{};
        const ssize_t size = read(reader(), block.data(), block.size());
        if (size == 0) close_end(ends_[0]);
        if (size > 0 && text.size() < max_captured_bytes) text.append(block.data(), size);
    }

private:
    static void close_end(int& end) {
        if (end >= 0) close(end);
        end = -1;
    }

    std::array<int, 2> ends_{};
};

// A command running under mpisafe-supervisor.
class SupervisedProcess {
public:
    SupervisedProcess(const Command& command, const Variables& variables, const ProcessOptions& process_options) {
        Command arguments{get_support_directory() / "mpisafe-supervisor", std::to_string(getpid())};
        for (const std::string& directory : process_options.temporary_directories)
            arguments.insert(arguments.end(), {supervisor::temporary_directory_option, directory});
        arguments.insert(arguments.end(), command.begin(), command.end());
        Variables merged = variables;
        merged.merge(get_environment());
        std::vector<std::string> assignments;
        for (const auto& [name, value] : merged) assignments.push_back(fmt::format("{}={}", name, value));

        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        if (process_options.streams == Streams::captured) {
            posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
            posix_spawn_file_actions_adddup2(&actions, output_.writer(), STDOUT_FILENO);
            posix_spawn_file_actions_adddup2(&actions, errors_.writer(), STDERR_FILENO);
        }
        const int code = posix_spawn(&pid_, arguments[0].c_str(), &actions, nullptr, to_argv(arguments).data(),
                                     to_argv(assignments).data());
        posix_spawn_file_actions_destroy(&actions);
        if (code != 0) throw UserError(fmt::format("cannot start '{}': {}", arguments[0], std::strerror(code)));
        output_.close_writer();
        errors_.close_writer();
    }

    ~SupervisedProcess() {
        if (pid_ == 0) return;
        send_signal(SIGTERM);
        waitpid(pid_, nullptr, 0);
    }

    SupervisedProcess(const SupervisedProcess&) = delete;
    SupervisedProcess& operator=(const SupervisedProcess&) = delete;

    void send_signal(int number) const { kill(pid_, number); }

    // Polls briefly for output. Returns false once the command has exited and all its output has been read.
    bool poll_once(ProcessResult& result) {
        const bool has_open_pipe = output_.reader() >= 0 || errors_.reader() >= 0;
        read_output(result, has_open_pipe ? poll_period_ms : 2);
        int status = 0;
        if (waitpid(pid_, &status, WNOHANG) == 0) return true;
        pid_ = 0;
        result.status = supervisor::to_shell_status(status);
        while (read_output(result, 0)) {
        }
        return false;
    }

private:
    bool read_output(ProcessResult& result, int timeout_ms) {
        std::array<pollfd, 2> ready{{{output_.reader(), POLLIN, 0}, {errors_.reader(), POLLIN, 0}}};
        if (poll(ready.data(), ready.size(), timeout_ms) <= 0) return false;
        if (ready[0].revents != 0) output_.read_into(result.output);
        if (ready[1].revents != 0) errors_.read_into(result.errors);
        return true;
    }

    Pipe output_;
    Pipe errors_;
    pid_t pid_ = 0;
};

}  // namespace

ProcessResult run_process(const Command& command, const Variables& variables, const ProcessOptions& process_options) {
    using Termination = ProcessResult::Termination;
    SignalRelay signals;
    std::fflush(nullptr);
    const auto started = std::chrono::steady_clock::now();
    SupervisedProcess process(command, variables, process_options);
    ProcessResult result;
    for (bool running = true; running;) {
        running = process.poll_once(result);
        result.elapsed = std::chrono::steady_clock::now() - started;
        if (result.termination != Termination::exited) continue;
        const bool should_continue = !process_options.should_continue || process_options.should_continue(result);
        if (!running) break;
        for (const int number : signals.take_pending()) process.send_signal(number);
        if (!should_continue || (process_options.timeout && result.elapsed > *process_options.timeout)) {
            result.termination = should_continue ? Termination::timed_out : Termination::stopped;
            process.send_signal(SIGTERM);
        }
    }
    if (const int number = SignalRelay::get_interrupt_signal()) throw Interrupted{number};
    return result;
}

std::string quote_for_shell(const Command& command) {
    const auto is_shell_safe = [](unsigned char c) { return std::isalnum(c) != 0 || std::strchr("_-+=.,:/@%", c); };
    std::string line;
    for (const std::string& argument : command) {
        if (!line.empty()) line += ' ';
        if (!argument.empty() && std::ranges::all_of(argument, is_shell_safe)) {
            line += argument;
            continue;
        }
        line += '\'';
        for (const char c : argument) line += c == '\'' ? std::string("'\\''") : std::string(1, c);
        line += '\'';
    }
    return line;
}

bool is_valid_name(std::string_view text, std::string_view extra_characters) {
    return !text.empty() && std::ranges::all_of(text, [&](char character) {
        return std::isalnum(static_cast<unsigned char>(character)) != 0 ||
               extra_characters.find(character) != extra_characters.npos;
    });
}

std::string get_environment_variable(const char* variable) {
    const char* value = std::getenv(variable);
    return value != nullptr ? value : "";
}

Variables get_environment() {
    Variables variables;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view text = *entry;
        const std::size_t equals = text.find('=');
        if (equals != std::string_view::npos) variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
    return variables;
}

std::vector<char*> to_argv(const std::vector<std::string>& arguments) {
    std::vector<char*> pointers(arguments.size() + 1);
    std::ranges::transform(arguments, pointers.begin(),
                           [](const auto& argument) { return const_cast<char*>(argument.c_str()); });
    return pointers;
}

}  // namespace mpisafe
