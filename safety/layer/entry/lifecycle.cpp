#include "safety/layer/entry/lifecycle.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cfloat>
#include <climits>
#include <mutex>

#include "safety/core/platform/local_ranks.hpp"
#include "safety/layer/collectives/collective.hpp"
#include "safety/layer/completion/freed_requests.hpp"
#include "safety/layer/deadlock/deadlock_detector.hpp"
#include "safety/layer/deadlock/program_threads.hpp"
#include "safety/layer/groups/set_operations.hpp"
#include "safety/layer/leaks/leaks.hpp"
#include "safety/layer/objects/communicators.hpp"
#include "safety/layer/objects/datatypes.hpp"
#include "safety/layer/objects/live_handles.hpp"
#include "safety/layer/p2p/probe.hpp"
#include "safety/layer/progress/stall_watchdog.hpp"
#include "safety/layer/receives/receive_verifier.hpp"
#include "safety/layer/requests/request_table.hpp"
#include "safety/layer/rma/window.hpp"
#include "safety/layer/runtime/error_handlers.hpp"
#include "safety/layer/runtime/raise_error.hpp"
#include "safety/layer/runtime/startup_checks.hpp"
#include "safety/layer/transport/peers.hpp"

namespace mpisafe {
namespace {

struct JobProperties {
    bool is_homogeneous;  // byte order and type sizes
    bool any_threaded;
    bool are_window_calls_interposed;
};

JobProperties reduce_job_properties() {
    constexpr std::array<unsigned char, 7> representation{std::endian::native == std::endian::little,
                                                          sizeof(int),
                                                          sizeof(long),
                                                          sizeof(void*),
                                                          sizeof(long double),
                                                          LDBL_MANT_DIG,
                                                          sizeof(wchar_t)};
    // One MPI_MAX reduction yields the maximum of each value and, through its complement, the minimum.
    constexpr std::size_t threaded_index = 2 * representation.size(), bypass_index = threaded_index + 1;
    std::array<unsigned char, bypass_index + 1> maxima{};
    maxima[threaded_index] = process->threaded ? 1 : 0;
    maxima[bypass_index] = are_window_functions_interposed() ? 0 : 1;
    for (std::size_t i = 0; i < representation.size(); ++i) {
        maxima[i] = representation[i];
        maxima[representation.size() + i] = UCHAR_MAX - representation[i];
    }
    const auto local_values = maxima;
    PMPI_Allreduce(MPI_IN_PLACE, maxima.data(), maxima.size(), MPI_UNSIGNED_CHAR, MPI_MAX, process->world);
    return {std::equal(local_values.begin(), local_values.begin() + threaded_index, maxima.begin()),
            maxima[threaded_index] != 0, maxima[bypass_index] == 0};
}

RankInfo get_world_rank_info() {
    RankInfo rank_info;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank_info.rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &rank_info.size);
    MPI_Comm parent = MPI_COMM_NULL;
    PMPI_Comm_get_parent(&parent);
    rank_info.spawned = parent != MPI_COMM_NULL;
    return rank_info;
}

// Registered first, so that it runs after every destructor and every other check at exit.
[[gnu::constructor(101)]] void write_summary_at_exit() {
    const auto at_exit = [](int /*status*/, void* /*unused*/) {
        if (process_started && getpid() == process->id) write_summary();
    };
    on_exit(at_exit, nullptr);
}

constinit int finalize_error = MPI_SUCCESS;

// The delete callback of the oldest attribute of MPI_COMM_SELF. MPI_Finalize runs it after the program's own callbacks,
// which may still communicate.
int stop_layer(MPI_Comm /*self*/, int /*keyval*/, void* /*value*/, void* /*state*/) {
    process->finalizing = true;
    leaks::report_requests();
    // A rank that is in another collective gets an error and may call further collectives, so repeat until all match.
    const auto declare_no_arguments = [](CollectiveArguments& /*call*/) {};
    while (const int outcome = get_check_outcome(process->finalized_at, "MPI_Finalize", MPI_COMM_WORLD,
                                                 BufferAccessTime::at_call, declare_no_arguments)) {
        if (outcome != MismatchReporter::downgraded_or_suppressed)
            finalize_error = error_handlers::raise_in_communicator(MPI_COMM_WORLD, outcome);
    }
    stall_watchdog.stop_thread();
    free_digest_reduction();
    freed_requests->finish();
    request_table->finish();
    CollectiveContext::free_merged_communicators(false);
    leaks::compare_handles();
    leaks::notify_senders_of_leaks();
    mpi_control_transport->close();
    leaks::report_leaked_messages();
    receive_matcher->retry_deferred();
    receive_verifier->finish(false);
    reporter->finish(process->checked, process->unchecked);
    active = false;
    last_caller_thread = nullptr;
    ++handle_generation;
    return MPI_SUCCESS;
}

}  // namespace

int before_init(const CallSite& site) {
    if (active) return report_and_raise(site, MPI_COMM_NULL, {MPI_ERR_OTHER, "initialises MPI a second time"});
    if (process_started) {
        require_running(site, MPI_COMM_WORLD);
        return MPI_SUCCESS;
    }
    require_own_mpi();
    mark_process_interposed();
    threads::before_init();
    return MPI_SUCCESS;
}

void start_layer(const CallSite& site) {
    if (process_started) return;
    const RankInfo rank_info = get_world_rank_info();
    start_reporter(rank_info);
    verify_all_ranks_interposed(rank_info, Settings::from_environment().stall_seconds);
    process.start(site);
    process_started = true;
    const JobProperties properties = reduce_job_properties();
    process->any_threaded = process->is_world_threaded = properties.any_threaded;
    if (!properties.is_homogeneous) {
        if (process->rank == 0)
            reporter->declare_unchecked("this job is unchecked: its ranks differ in byte order or type sizes");
        return;
    }
    if (process->fault_tolerant && process->rank == 0) {
        reporter->declare_unchecked(
            "collectives are unchecked in a fault-tolerant job, where comparing arguments would spread each "
            "failure");
    }
    handles.start();
    pending_receive_buffers.start([](const Footprint& footprint) { return receive_fifo->find_owner(footprint); });
    WaitMonitor::create = [](std::vector<WaitCondition> conditions, Clock::time_point start_time) -> WaitMonitor* {
        return new DeadlockDetector(std::move(conditions), start_time);
    };
    shared_memory_segment.start();
    mpi_control_transport.start();
    peers.start();
    datatypes.start();
    start_groups();
    communicators.start();
    windows.start(properties.are_window_calls_interposed);
    request_table.start();
    freed_requests.start();
    receive_verifier.start();
    mismatch_reporter.start();
    pending_idups.start();
    collective_argument_cache.start();
    create_digest_reduction();
    receive_matcher.start();
    receive_fifo.start();
    overrun_guard.start();
    matched_messages.start();
    error_handlers::start();

    int keyval = MPI_KEYVAL_INVALID;
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, stop_layer, &keyval, nullptr);
    PMPI_Comm_set_attr(MPI_COMM_SELF, keyval, nullptr);
    threads::after_init();
    record_calling_thread();
    active = true;
}

void before_session() {
    if (process_started) return;
    require_own_mpi();
    static std::once_flag once;
    std::call_once(once, declare_session_unchecked);
}

#ifdef MPI_SESSION_NULL
void after_session_init(MPI_Info requested, MPI_Session session) {
    const auto has_thread_multiple = [](MPI_Info info) {
        std::array<char, 32> level{};
        int length = level.size();
        int found = 0;
        if (info != MPI_INFO_NULL) PMPI_Info_get_string(info, "thread_level", &length, level.data(), &found);
        return std::string_view(level.data()) == "MPI_THREAD_MULTIPLE";
    };
    // Open MPI does not report the level that it grants, and MPICH 4 grants more than was requested.
    MPI_Info granted = MPI_INFO_NULL;
    PMPI_Session_get_info(session, &granted);
    const bool is_threaded = has_thread_multiple(requested) || has_thread_multiple(granted);
    if (granted != MPI_INFO_NULL) PMPI_Info_free(&granted);
    if (!is_threaded) return;
    has_threaded_session = true;
    if (!active || process->threaded) return;
    // The eager send counter and the validation caches are valid only without threads.
    eager_send_counter.ended(eager_send_counter.open());
    ++handle_generation;
    process->threaded = process->any_threaded = true;
}

void before_session_finalize() {
    if (!active) return;
    freed_requests->poll();
    const Lock lock;
    deferred_request_free.release();
    CollectiveContext::free_merged_communicators(true);
}
#endif

void before_connecting_jobs(int root, MPI_Comm handle) {
    static std::atomic<bool> declared = false;
    int rank = root;
    if (active && handle != MPI_COMM_NULL) PMPI_Comm_rank(handle, &rank);
    if (!active || rank != root || declared.exchange(true)) return;
    reporter->declare_unchecked(
        "calls between spawned or connected jobs are unchecked, and so is a job that is not started under the layer");
}

void before_abort(const CallSite& site, int code) {
    reporter->abort(code);
    if (const int status = code & UCHAR_MAX; status != code) {
        reporter->report({Check::abort_code,
                          fmt::format("rank {} aborts with code {}, which a shell will see as {}{}\n"
                                      "an exit status carries only 0 to 255",
                                      process->rank, code, status, status == 0 ? ", meaning success" : ""),
                          site});
    }
    write_summary();
    if (reporter->has_reported()) Reporter::flush_before_abort();
}

int finalize(const CallSite& site) {
    if (const int error = validate_calling_thread(site, MPI_COMM_WORLD)) return error;
    if (!active) return PMPI_Finalize();
    process->finalized_at = site;
    finalize_is_running = true;
    const int code = PMPI_Finalize();
    finalize_is_running = false;
    leaks::report_handles();
    write_summary();
    return code != MPI_SUCCESS ? code : finalize_error;
}

}  // namespace mpisafe
