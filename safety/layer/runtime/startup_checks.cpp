// Implements the startup checks for a mismatched MPI library and for ranks that lack the layer.
#include "safety/layer/runtime/startup_checks.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <mutex>

#include "safety/core/platform/loaded_libraries.hpp"
#include "safety/core/platform/local_ranks.hpp"
#include "safety/layer/mpi/quirks.hpp"
#include "safety/layer/mpi/status.hpp"
#include "safety/layer/runtime/error_handlers.hpp"
#include "safety/layer/runtime/process.hpp"

namespace mpisafe {
namespace {

#ifdef MPI_ABI_VERSION
constexpr BinaryInterface own_interface = BinaryInterface::standard;
#else
constexpr BinaryInterface own_interface = is_open_mpi ? BinaryInterface::open_mpi : BinaryInterface::mpich;
#endif

const char* get_interface_name(BinaryInterface interface) {
    if (interface == BinaryInterface::standard) return "the standard ABI";
    return interface == BinaryInterface::open_mpi ? "Open MPI" : "the MPICH family";
}

// The layer loads its MPI library into every process of a script, where UCX may install SIGHUP and SIGSEGV handlers.
[[gnu::constructor]] void restore_signals_without_mpi() {
    const auto disable_ucx_signals = reinterpret_cast<void (*)()>(dlsym(RTLD_DEFAULT, "ucs_debug_disable_signals"));
    if (disable_ucx_signals == nullptr) {
        dlerror();
    } else if (find_linked_mpi_libraries().empty()) {
        disable_ucx_signals();
    }
}

constexpr const char* remedy = "every rank of a job must start MPI through the layer, as with `mpisafe exec`";

[[noreturn]] void abort_partial_job(const std::string& evidence) {
    reporter->declare_failure(fmt::format("only some ranks are under the layer: {}; {}", evidence, remedy));
    error_handlers::abort_job(EXIT_FAILURE);
}

// A timeout is not evidence of a missing layer: the slow rank may be stopped in a debugger.
class StartupMonitor {
public:
    StartupMonitor(int rank, double seconds_before_note) : rank_(rank), seconds_before_note_(seconds_before_note) {}

    void run_step() {
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_time_;
        if (elapsed.count() < next_check_seconds_) return;
        next_check_seconds_ = 1.5 * elapsed.count();
        // A message proves that its sender lacks the layer: with it, no rank leaves MPI_Init before this rank creates
        // the layer's communicators.
        int has_message = 0;
        MPI_Status status;
        PMPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &has_message, &status);
        if (has_message != 0) abort_partial_job(fmt::format("rank {} is not", status.MPI_SOURCE));
        if (!local_ranks_) local_ranks_.emplace();
        if (!local_ranks_->try_become_monitor()) return;
        if (const auto uninterposed_rank = local_ranks_->find_uninterposed_rank())
            abort_partial_job(fmt::format("rank {} is not", *uninterposed_rank));
        if (elapsed.count() < seconds_before_note_ || std::exchange(has_noted_, true)) return;
        Reporter::note(fmt::format(
            "rank {} has waited {:.0f} s in MPI_Init for the other ranks, and goes on waiting; perhaps only some ranks "
            "are under the layer: {}",
            rank_, elapsed.count(), remedy));
    }

private:
    int rank_;
    double seconds_before_note_;
    std::chrono::steady_clock::time_point start_time_ = std::chrono::steady_clock::now();
    double next_check_seconds_ = 1;
    bool has_noted_ = false;
    std::optional<LocalRanks> local_ranks_;
};

constinit bool reporter_started = false;
std::recursive_mutex reporter_start_mutex;  // one thread may begin a session while another is in MPI_Init

}  // namespace

void start_reporter(const RankInfo& rank_info) {
    const std::lock_guard lock(reporter_start_mutex);
    const bool is_initialized = rank_info.rank != RankInfo::unknown_rank;
    if (std::exchange(reporter_started, true) && !is_initialized) return;
    try {
        reporter.start(Settings::from_environment(), rank_info);
    } catch (const std::exception& error) {
        Reporter::note(error.what());
        if (is_initialized) error_handlers::abort_job(EXIT_FAILURE);
        std::_Exit(EXIT_FAILURE);
    }
}

void declare_session_unchecked() {
    const std::lock_guard lock(reporter_start_mutex);
    start_reporter();
    if (const std::string rank = get_launched_rank(); rank.empty() || rank == "0")
        reporter->declare_unchecked("calls in a session are unchecked unless MPI_Init has been called too");
}

void require_own_mpi() {
    const std::vector<LinkedMpi> linked = find_linked_mpi_libraries();
    if (linked.empty() || std::ranges::count(linked, own_interface, &LinkedMpi::interface) != 0) return;
    start_reporter();
    reporter->declare_failure(fmt::format(
        "wrong MPI: this layer was built for {}, but the program uses {} of {}; name the program's MPI "
        "with --mpi, and use its launcher",
        get_interface_name(own_interface), linked.front().name, get_interface_name(linked.front().interface)));
    Reporter::flush_before_abort();
    std::_Exit(EXIT_FAILURE);
}

// The allreduce is nonblocking, so that it can be monitored and cannot match a blocking collective of a rank without
// the layer.
void verify_all_ranks_interposed(const RankInfo& rank_info, double seconds_before_note) {
    constexpr std::uint64_t magic_number = 0x9e3779b97f4a7c15;
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    PMPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
    PMPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    std::uint64_t sum = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    int code = PMPI_Iallreduce(&magic_number, &sum, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD, &request);
    StartupMonitor monitor(rank_info.rank, seconds_before_note);
    for (int done = 0; code == MPI_SUCCESS && (code = PMPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0);) {
        monitor.run_step();
        sched_yield();
    }
    if (code == MPI_SUCCESS ? sum != magic_number * rank_info.size : get_error_class(code) == MPI_ERR_TRUNCATE)
        abort_partial_job("some rank has made a collective call of its own in place of the layer's");
    PMPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    PMPI_Errhandler_free(&handler);
    if (code != MPI_SUCCESS) PMPI_Comm_call_errhandler(MPI_COMM_WORLD, code);
}

}  // namespace mpisafe
