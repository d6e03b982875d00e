#include "harness/support/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>

namespace mpisafe {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view erase_line = "\r\033[K";

bool can_redraw() {
    const char* term = std::getenv("TERM");
    return isatty(STDERR_FILENO) != 0 && term != nullptr && std::string_view(term) != "dumb";
}

std::size_t get_terminal_width() {
    winsize size{};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Progress::Progress(std::string title, std::size_t total)
    : title_(std::move(title)), total_(total), is_terminal_(can_redraw()) {
    update(0);
}

Progress::~Progress() { print_line(format_status()); }

void Progress::update(std::size_t completed_count, std::string_view current) {
    completed_count_ = completed_count;
    if (last_shown_ != Clock::time_point{} && Clock::now() - last_shown_ < (is_terminal_ ? 50ms : 10s)) return;
    last_shown_ = Clock::now();
    const std::string line = current.empty() ? format_status() : fmt::format("{}  {}", format_status(), current);
    if (is_terminal_) {
        fmt::print(stderr, "{}{}", erase_line, line.substr(0, get_terminal_width() - 1));
    } else {
        print_line(line);
    }
}

void Progress::print_line(std::string_view line) const {
    std::fputs(fmt::format("{}{}\n", is_terminal_ ? erase_line : "", line).c_str(), stderr);
}

std::string Progress::format_status() const {
    const auto seconds = (Clock::now() - started_) / 1s;
    return fmt::format("{}: {}/{} in {}:{:02}", title_, completed_count_, total_, seconds / 60, seconds % 60);
}

}  // namespace mpisafe
