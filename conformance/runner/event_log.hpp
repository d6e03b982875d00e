// This rank's events, written unbuffered so that they survive a crash. They go to standard error, in order with the
// output of the library and of any checker. docs/conformance.md lists them.
#pragma once

#include <string>
#include <string_view>

namespace mpisafe::conformance::event_log {

// Redirects standard output and error to a new file in `directory`, and locks that file until the process exits.
void redirect_to(const std::string& directory);
// Records the rank and the world's size, and from then on any fatal signal.
void start(int rank, int size);

// Safe in a signal handler and in any thread.
void record(std::string_view event, std::string_view detail = {});

// These record an observation about this rank or about the whole case. `value` is JSON or a single word.
void record_rank_value(const std::string& key, const std::string& value = "true");
void record_case_value(const std::string& key, const std::string& value);

// Call these around an MPI call. end_call() records `code` if it is an error, and returns whether it is MPI_SUCCESS.
void begin_call(const char* call);
bool end_call(int code);
// The MPI function that this rank is in, or an empty string.
const char* get_current_call();
// How many calls have failed on this rank.
int get_error_count();

}  // namespace mpisafe::conformance::event_log
