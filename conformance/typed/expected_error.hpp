// Helpers for the cases of the typed API.
#pragma once

#include <mpisafe/typed.hpp>

#include "conformance/runner/run.hpp"

namespace mpisafe::conformance {

inline Case make_typed_case(std::string id, std::string purpose, int ranks, std::function<void(Run&)> body) {
    return {.id = "typed/" + std::move(id),
            .purpose = std::move(purpose),
            .section = "Errors",
            .ranks = ranks,
            .body = std::move(body),
            .is_recoverable = true,
            .document = "docs/typed.md"};
}

// Runs a call that may throw. An Error counts as detection only if it has the expected fault and the communicator still
// works.
class ExpectedError {
public:
    ExpectedError(typed::Fault expected, const std::function<void()>& call) : expected_(expected) {
        try {
            call();
        } catch (const typed::Error& error) {
            error_ = error;
        }
    }

    [[nodiscard]] bool was_thrown() const { return error_.has_value(); }

    void report(const Run& run, bool is_buffer_correct, bool is_still_usable) const {
        if (was_thrown() && !is_buffer_correct) event_log::record("overrun", "a rejected message changed the buffer");
        run.expect(is_buffer_correct, "the buffer does not hold what was expected");
        run.expect(is_still_usable, "the next transfer failed");
        if (!was_thrown()) return;
        const std::string text = error_->what();
        run.expect(error_->fault() == expected_, "the wrong fault was reported: " + text);
        if (is_still_usable && error_->fault() == expected_) event_log::record("error", "typed::Error " + text);
    }

private:
    typed::Fault expected_;
    std::optional<typed::Error> error_;
};

}  // namespace mpisafe::conformance
