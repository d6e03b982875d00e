#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

namespace mpisafe {

// Progress on standard error: one line redrawn on a terminal, a line every few seconds in a log.
class Progress {
public:
    Progress(std::string title, std::size_t total);
    ~Progress();  // prints the final count and the elapsed time
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;

    void update(std::size_t completed_count, std::string_view current = {});
    void advance(std::string_view current = {}) { update(completed_count_ + 1, current); }
    void print_line(std::string_view line) const;  // a line that is not redrawn

private:
    using Clock = std::chrono::steady_clock;
    std::string format_status() const;

    std::string title_;
    std::size_t total_;
    std::size_t completed_count_ = 0;
    bool is_terminal_;
    Clock::time_point started_ = Clock::now();
    Clock::time_point last_shown_{};
};

}  // namespace mpisafe
