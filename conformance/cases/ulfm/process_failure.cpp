#include "conformance/cases/ulfm/process_failure.hpp"

#include <chrono>
#include <csignal>

#include "conformance/runner/termination.hpp"

namespace mpisafe::conformance {
namespace {

constexpr int ranks = 4;

void record_time() {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    event_log::record_rank_value("at",
                                 std::to_string(std::chrono::duration_cast<std::chrono::microseconds>(now).count()));
}

bool is_fault_tolerance_enabled() {
    int* is_enabled = nullptr;
    int found = 0;
#if HAVE_ULFM
    CALL(MPI_Comm_get_attr, MPI_COMM_WORLD, MPIX_FT, &is_enabled, &found);
#endif
    return found != 0 && *is_enabled != 0;
}

// No survivor may exit while another still needs it. MPIX_Comm_agree completes despite failures, although it reports
// them.
void wait_for_survivors() {
#if HAVE_ULFM
    int flag = 1;
    event_log::begin_call("MPIX_Comm_agree");
    MPIX_Comm_agree(MPI_COMM_WORLD, &flag);
#endif
}

}  // namespace

Case make_ulfm_case(const std::string& id, const std::string& purpose, const std::string& topic,
                    const std::function<void(Run&)>& body) {
    return {.id = "ulfm/" + id,
            .purpose = purpose,
            .section = topic,
            .ranks = ranks,
            .body =
                [body](Run& run) {
                    if (!is_fault_tolerance_enabled())
                        return event_log::record("unsupported", "fault tolerance in this job");
                    body(run);
                    wait_for_survivors();
                    finalize_and_exit(0);
                },
            .missing = needs_ulfm,
            .basis = Basis::draft,
            .ends_job = true,
            .fault_tolerant = true};
}

void kill_rank(const Run& run, int failed_rank) {
    if (run.rank() != failed_rank) return run.send_signal(failed_rank);
    for (int other = 1; other < run.size(); ++other) run.wait_for_signal(MPI_ANY_SOURCE);
    run.delay_with_progress();
    event_log::record_rank_value("killed");
    event_log::record("leave", "killed itself with SIGKILL");
    record_time();
    std::raise(SIGKILL);
}

bool check_failure(bool succeeded) {
    if (!succeeded && event_log::get_error_count() == 1) record_time();
    return !succeeded;
}

void expect_always(bool condition, const std::string& failure_message) {
    if (!condition) event_log::record("wrong", failure_message);
}

}  // namespace mpisafe::conformance
