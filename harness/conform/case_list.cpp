#include "harness/conform/case_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "conformance/runner/case_flags.hpp"
#include "harness/launch/process.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace {

CaseInfo parse_case(const std::string& line) {
    std::istringstream arguments(line);
    std::string id;
    std::getline(arguments, id, '\t');
    std::map<std::string, std::string> fields;
    for (std::string key; std::getline(arguments, key, '=');) std::getline(arguments, fields[key], '\t');
    CaseInfo entry{.id = id,
                   .purpose = fields["purpose"],
                   .section = fields["section"],
                   .control_case = fields["twin"],
                   .missing = fields["missing"],
                   .basis = fields["basis"],
                   .warning = fields["warning"],
                   .ranks = std::atoi(fields["ranks"].c_str()),
                   .needs_own_launch = fields.contains("alone")};
    for (const auto& [key, flag] : case_flags<CaseInfo>) entry.*flag = fields.contains(key);
    return entry;
}

void append_cases(std::vector<CaseInfo>& cases, const Mpi& mpi, const std::string& program) {
    const ProcessResult listing = run_process({program, "--list"}, mpi.environment, {.timeout = Seconds(60)});
    if (!listing.succeeded()) {
        throw UserError(fmt::format("'{}' cannot list its cases (status {}): {}", program, listing.status,
                                    listing.errors.substr(0, listing.errors.find('\n'))));
    }
    std::istringstream lines(listing.output);
    for (std::string line; std::getline(lines, line);) {
        // The library may print lines of its own as it is loaded.
        if (CaseInfo entry = parse_case(line); entry.ranks > 0) cases.push_back(std::move(entry));
    }
}

}  // namespace

std::vector<CaseInfo> list_cases(const Mpi& mpi) {
    std::vector<CaseInfo> cases;
    append_cases(cases, mpi, mpi.get_built_file("mpisafe-cases"));
    if (const auto typed = mpi.directory / typed_case_program; exists(typed)) append_cases(cases, mpi, typed);
    std::ranges::sort(cases, {}, &CaseInfo::id);
    return cases;
}

}  // namespace mpisafe
