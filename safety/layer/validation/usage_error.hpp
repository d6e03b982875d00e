// Defines usage errors: errors that one rank can detect in its own call, without communication.
#pragma once

#include <mpi.h>

#include <optional>
#include <string>

#include "safety/core/platform/call_site.hpp"
#include "safety/layer/mpi/error_classes.hpp"
#include "safety/layer/runtime/process.hpp"

namespace mpisafe {

class CallContext;
class Communicator;

struct UsageError {
    // An invalid argument.
    UsageError(int error_class, std::string description)
        : error_class(error_class), description(std::move(description)), check(Check::invalid_argument) {}
    UsageError(Check check, std::string description)
        : error_class(get_check_error_class(check)), description(std::move(description)), check(check) {}

    int error_class;
    std::string description;  // completes "rank 3 ...", as in "passed a count of -1"
    Check check;

    bool is_overlap() const { return check == Check::buffer_overlap || check == Check::send_from_incomplete_receive; }
};

using OptionalUsageError = std::optional<UsageError>;

template <class... Rest>
OptionalUsageError get_first_error(OptionalUsageError first, Rest... rest) {
    ((first = first ? std::move(first) : std::move(rest)), ...);
    return first;
}

// If `check` is a warning, reports it once for the call site and returns nothing. `format` returns the description.
template <class Format>
OptionalUsageError warn_or_make_error(Check check, const CallSite& site, Format format) {
    if (!reporter->is_warning(check)) return UsageError{check, format()};
    reporter->report_unless_repeated(check, site,
                                     [&] { return "rank " + std::to_string(process->rank) + ' ' + format(); });
    return std::nullopt;
}

// Writes the finding, runs the error handler and returns the error class. Call without the Lock. `handle` is
// MPI_COMM_NULL if the call has no valid communicator. Returns MPI_SUCCESS if the error is downgraded or suppressed.
int report_and_raise(const CallSite& site, MPI_Comm handle, const UsageError& usage_error);

// The overload for use under the Lock: the handler runs when `call` finishes.
int report_and_raise(CallContext& call, const Communicator& communicator, const UsageError& usage_error);

inline int report_and_raise_if(const CallSite& site, MPI_Comm handle, const OptionalUsageError& usage_error) {
    return usage_error ? report_and_raise(site, handle, *usage_error) : MPI_SUCCESS;
}

}  // namespace mpisafe
