// Exit paths for cases that end the job.
#pragma once

#include "conformance/runner/calls.hpp"

namespace mpisafe::conformance {

[[noreturn]] inline void exit_with_code(int code) {
    event_log::record("leave", "exited with " + std::to_string(code));
    std::exit(code);
}

// Other ranks may have exited, so an error from MPI_Finalize is expected and not recorded.
[[noreturn]] inline void finalize_and_exit(int code) {
    event_log::begin_call("MPI_Finalize");
    MPI_Finalize();
    exit_with_code(code);
}

}  // namespace mpisafe::conformance
