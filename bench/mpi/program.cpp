#include "bench/mpi/program.hpp"

#include <mpi.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <stdexcept>
#include <utility>

#include "bench/core/driver.hpp"
#include "bench/core/row_writer.hpp"
#include "bench/mpi/introspection.hpp"

namespace mpisafe::bench {
namespace {

Coordinator* root_coordinator = nullptr;  // set on rank 0 until it finalizes

void print_error(const char* message) { std::fprintf(stderr, "%s: %s.\n", program_invocation_short_name, message); }

void finalize() {
    if (root_coordinator != nullptr) std::exchange(root_coordinator, nullptr)->stop_workers();
    MPI_Finalize();
}

// Google Benchmark calls exit() after --help or an invalid flag, and the workers must still be stopped. An exit() after
// the first benchmark has started may come from inside MPI, after a fatal error, where no further MPI call is safe.
void finalize_at_early_exit() {
    if (root_coordinator != nullptr && !root_coordinator->has_started) finalize();
}

// Returns false if MPI_THREAD_MULTIPLE is requested and not provided.
bool initialize(int argc, char** argv, bool requests_threads) {
    if (!requests_threads) return MPI_Init(&argc, &argv) == MPI_SUCCESS;
    int provided = MPI_THREAD_SINGLE;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    return provided == MPI_THREAD_MULTIPLE;
}

}  // namespace

int run_program(int argc, char** argv, const Program& program) {
    const auto options = parse_options({argv, argv + argc}, program_invocation_short_name, program.description);
    if (!options) return 2;
    if (options->list_names) {
        for (const Benchmark& benchmark : list_benchmarks(options->listed_world_size, options->sizes))
            std::puts((options->list_as_json ? format_listing(benchmark) : benchmark.get_id()).c_str());
        return 0;
    }
    if (!initialize(argc, argv, options->threads)) {
        print_error("this library does not provide MPI_THREAD_MULTIPLE");
        finalize();
        return 1;
    }
    program.after_init();
    const LaunchInfo launch = query_launch_info(options->unpaired);
    const std::vector<Benchmark> benchmarks = list_benchmarks(launch.rank_count, options->sizes);
    const std::unique_ptr<Coordinator> coordinator = program.make_coordinator(benchmarks, *options, launch);
    int status = 0;
    try {
        if (launch.rank == 0) {
            root_coordinator = coordinator.get();
            std::atexit(finalize_at_early_exit);
            status = run_driver(benchmarks, *coordinator, *options, launch, program.min_rank_count);
        } else {
            coordinator->run_worker_loop();
        }
    } catch (const std::bad_alloc&) {
        print_error("not enough memory for the buffers of this benchmark");
        MPI_Abort(MPI_COMM_WORLD, 1);
    } catch (const std::runtime_error& error) {  // thrown on rank 0 only, while the workers wait for a command
        print_error(error.what());
        status = 1;
    }
    finalize();
    return status;
}

}  // namespace mpisafe::bench
