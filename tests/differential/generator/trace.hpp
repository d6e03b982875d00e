// The observations of one thread, which must be equal with and without the layer.
#pragma once

#include <mpi.h>

#include <sstream>
#include <string>
#include <vector>

// Calls an MPI function. Traces a return code other than MPI_SUCCESS, and lets callbacks name their enclosing call.
#define CALL(function, ...) ::differential::CallScope(#function).record_result(function(__VA_ARGS__))

namespace differential {

using Trace = std::vector<std::string>;

inline thread_local Trace thread_trace;
inline thread_local const char* current_call = "no MPI call";

template <class... Values>
std::string format_values(const Values&... values) {
    std::ostringstream text;
    const char* separator = "";
    ((text << separator << values, separator = " "), ...);
    return text.str();
}

template <class... Values>
void record(const Values&... values) {
    thread_trace.push_back(format_values(values...));
}

inline int get_error_class(int code) {
    int error_class = code;
    MPI_Error_class(code, &error_class);
    return error_class;
}

inline std::string format_status(const MPI_Status& status) {
    int cancelled = 0;
    int byte_count = 0;
    MPI_Test_cancelled(&status, &cancelled);
    if (cancelled) return "cancelled";
    MPI_Get_count(&status, MPI_BYTE, &byte_count);
    return format_values("source", status.MPI_SOURCE, "tag", status.MPI_TAG, "bytes", byte_count);
}

class CallScope {
public:
    explicit CallScope(const char* function) : outer_call_(current_call) { current_call = function; }
    CallScope(const CallScope&) = delete;
    CallScope& operator=(const CallScope&) = delete;
    ~CallScope() { current_call = outer_call_; }

    static int record_result(int code) {
        if (code != MPI_SUCCESS) record(current_call, "returned error class", get_error_class(code));
        return code;
    }

private:
    const char* outer_call_;
};

}  // namespace differential
