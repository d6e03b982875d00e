// Kills a rank, and records when the other ranks detect the failure.
#pragma once

#include "conformance/runner/run.hpp"

namespace mpisafe::conformance {

// `body` runs only if the library reports that fault tolerance is enabled. Afterwards the survivors exit.
Case make_ulfm_case(const std::string& id, const std::string& purpose, const std::string& topic,
                    const std::function<void(Run&)>& body);

// `failed_rank` raises SIGKILL once all other ranks have called this function. They return immediately.
void kill_rank(const Run& run, int failed_rank);

// Use as `check_failure(CALL(...))`. Returns whether the call failed, and records the time of the rank's first error.
bool check_failure(bool succeeded);

// Like Run::expect, but also after an MPI call has failed, since failures are expected here.
void expect_always(bool condition, const std::string& failure_message);

}  // namespace mpisafe::conformance
