#include <csignal>
#include <cstdio>

#include "harness/cli/command_line.hpp"
#include "harness/launch/process.hpp"
#include "harness/support/user_error.hpp"

int main(int argc, char** argv) {
    try {
        const int status = mpisafe::run_command_line({argv + 1, argv + argc});
        if (std::fflush(stdout) != 0) throw mpisafe::UserError("cannot write to standard output");
        return status;
    } catch (const mpisafe::Interrupted& interrupted) {
        // Terminating by the signal makes a calling shell script stop too.
        std::fflush(nullptr);
        std::raise(interrupted.signal);
        return 128 + interrupted.signal;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "mpisafe: %s\n", error.what());  // fmt::print would throw on a full disk
        return mpisafe::user_error_status;
    }
}
