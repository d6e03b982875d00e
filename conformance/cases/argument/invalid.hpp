// Helpers for the invalid-argument cases.
#pragma once

#include "conformance/runner/run.hpp"

namespace mpisafe::conformance {

// Marks `entry` as recoverable, and makes it log `expected_class` for comparison with the returned error class.
inline Case make_invalid_argument_case(Case entry, const std::string& expected_class) {
    entry.is_recoverable = true;
    entry.body = [body = entry.body, expected_class](Run& run) {
        if (run.is_erroneous()) event_log::record_case_value("fitting_class", expected_class);
        body(run);
    };
    return entry;
}

// An uncommitted datatype of one int, which `run` frees.
inline MPI_Datatype make_uncommitted_type(Run& run) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    CALL(MPI_Type_contiguous, 1, MPI_INT, &type);
    run.add_cleanup([type]() mutable { CALL(MPI_Type_free, &type); });
    return type;
}

}  // namespace mpisafe::conformance
