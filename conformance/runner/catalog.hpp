// The registry of cases. A source file adds its cases with a static Registration.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace mpisafe::conformance {

class Run;

// The source of a case's expectations. Only the standard is binding for a library.
enum class Basis { standard, advice, draft };

struct Case {
    std::string id{};       // family/group/rest
    std::string purpose{};  // one line
    std::string section{};  // of MPI 4.1, numbered as in its PDF; for a draft, the topic
    int ranks = 2;
    std::function<void(Run&)> body{};

    bool quick = false;  // part of the quick selection
    bool needs_own_launch = false;
    bool is_recoverable = false;       // after the library returns this error, further cases can run in the same launch
    bool is_portability_only = false;  // erroneous, but works on a homogeneous system; a warning counts as detection
    bool fatal_errors = false;         // uses MPI_ERRORS_ARE_FATAL, so an abort counts as detection
    bool threads = false;              // needs MPI_THREAD_MULTIPLE
    std::string missing{};             // a required feature that the library lacks
    Basis basis = Basis::standard;
    bool ends_job = false;             // the body does not return: it aborts, exits or waits to be killed
    bool fault_tolerant = false;       // the launcher must keep the job running when a rank dies
    bool leaks = false;                // leaks an object, which a checker can report only at finalize
    std::string warning{};             // the only finding that a checker may report for this legal case
    bool must_warn = false;            // the case fails under the layer if `warning` is not reported
    bool strict = false;               // the layer detects this error only with MPISAFE_STRICT=1
    std::string document = "MPI 4.1";  // the document that `section` refers to
    std::string control_case{};        // set by the catalog: the id of an erroneous case's legal counterpart

    bool is_legal() const { return control_case.empty(); }
};

class Catalog {
public:
    // Returns at least the cases in `ids`, or all cases if `ids` is empty. Constructing all of them would dominate the
    // time of a short launch.
    static Catalog load(const std::vector<std::string>& ids = {});

    // False if no requested id starts with `prefix`.
    bool is_requested(const std::string& prefix) const;

    void add_legal(Case legal);
    // `control_case` is the legal counterpart of `erroneous`. Several erroneous cases may share one.
    void add_erroneous(Case erroneous, const Case& control_case);
    // For a body that contains its error only if Run::is_erroneous(). Adds `id` and the control case `id/legal`.
    void add_with_control_case(const Case& erroneous, const std::string& control_purpose);

    const std::map<std::string, Case>& cases() const { return cases_; }

private:
    std::vector<std::string> requested_ids_;
    std::map<std::string, Case> cases_;
};

struct Registration {
    // The name of the directory of `file` is the family of its cases.
    explicit Registration(void (*add_cases)(Catalog&), const char* file = __builtin_FILE());
};

// One line of --list: the id, then key=value fields, separated by tabs.
std::string format_list_line(const Case& entry);

}  // namespace mpisafe::conformance
