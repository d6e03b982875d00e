// The cases that a library's case programs list.
#pragma once

#include <string>
#include <vector>

#include "harness/launch/mpi.hpp"

namespace mpisafe {

inline constexpr const char* typed_case_program = "mpisafe-typed-cases";

// The fields are explained in conformance/runner/catalog.hpp.
struct CaseInfo {
    std::string id;
    std::string purpose;
    std::string section;
    std::string control_case;
    std::string missing;
    std::string basis;    // "advice" or "draft"; empty for the standard itself
    std::string warning;  // "warning[abort-code]"
    int ranks = 0;
    bool quick = false;
    bool needs_own_launch = false;
    bool is_recoverable = false;
    bool is_portability_only = false;
    bool fatal_errors = false;
    bool ends_job = false;
    bool fault_tolerant = false;
    bool leaks = false;
    bool must_warn = false;
    bool strict = false;

    bool is_legal() const { return control_case.empty(); }
    std::string get_family() const { return id.substr(0, id.find('/')); }
    bool uses_typed_api() const { return id.starts_with("typed/"); }
    // A score compares libraries and checkers at their defaults: without the typed API, check.h or --strict.
    bool is_scored() const { return !uses_typed_api() && get_family() != "variable" && !strict; }
    const char* get_program_name() const { return uses_typed_api() ? typed_case_program : "mpisafe-cases"; }
};

// Sorted by id. Throws UserError.
std::vector<CaseInfo> list_cases(const Mpi& mpi);

}  // namespace mpisafe
