// Table-driven definition of erroneous cases whose body also serves as the legal control case.
#pragma once

#include "conformance/runner/run.hpp"

namespace mpisafe::conformance {

struct ErrorCaseSpec {
    std::string name;
    std::string section;
    std::string error_purpose;
    std::string control_purpose;
    std::function<void(Run&)> body;
    bool quick = false;
    int ranks = 2;
};

// `prototype` supplies the flags of the erroneous cases, and its id is the prefix of theirs.
inline void add_error_cases(Catalog& catalog, const Case& prototype, const std::vector<ErrorCaseSpec>& specs) {
    for (const ErrorCaseSpec& spec : specs) {
        Case erroneous = prototype;
        erroneous.id += spec.name;
        erroneous.purpose = spec.error_purpose;
        erroneous.section = spec.section;
        erroneous.ranks = spec.ranks;
        erroneous.body = spec.body;
        erroneous.quick = spec.quick;
        Case control_case{erroneous.id + "/legal", spec.control_purpose, spec.section, spec.ranks, spec.body};
        control_case.strict = prototype.strict;
        catalog.add_erroneous(erroneous, control_case);
    }
}

template <class T>
T select_value(const Run& run, T invalid, T valid) {
    return run.is_erroneous() ? invalid : valid;
}

}  // namespace mpisafe::conformance
