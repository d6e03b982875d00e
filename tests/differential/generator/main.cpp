// Runs the legal MPI programs of a range of seeds, and writes each rank's trace. compare.py launches it.
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <iostream>
#include <limits>

#include "conformance/runner/idle_yield.hpp"
#include "tests/differential/generator/scenarios.hpp"

namespace differential {
namespace {

constexpr int pause_seed_period = 50;
constexpr int timeout_exit_status = 124;
constexpr int send_buffer_bytes = 64 << 20;

struct Scenario {
    const char* name;
    void (*run)(Context&);
    int weight;
};

struct Options {
    std::string output_directory;
    int first_seed;
    int seed_count;
    int thread_level;
    unsigned timeout_seconds;
};

const Scenario& draw_scenario(Random& random) {
    static const int thread_weight = has_thread_multiple() ? 4 : 0;
    static const Scenario scenarios[] = {
        {"messages", run_messages, 6},
        {"blocking_messages", run_blocking_messages, 4},
        {"backlog", run_backlog, 1},
        {"sendrecv", run_sendrecv, 3},
        {"wildcard_race", run_wildcard_race, 2},
        {"persistent", run_persistent, 4},
        {"collectives", run_collectives, 5},
        {"mixed_requests", run_mixed_requests, 5},
        {"attribute_callbacks", run_attribute_callbacks, 3},
        {"error_handlers", run_error_handlers, 2},
        {"files", run_files, 2},
        {"one_sided", run_one_sided, 2},
        {"constructors", run_constructors, 3},
        {"idup", run_idup, 3},
        {"sessions", run_sessions, HAS_MPI_4_0 ? 2 : 0},
        {"threads", run_threads, thread_weight},
        {"free_from_thread", run_free_from_thread, thread_weight},
    };
    int total_weight = 0;
    for (const Scenario& scenario : scenarios) total_weight += scenario.weight;
    const Scenario* scenario = scenarios;
    for (int value = random.draw_below(total_weight); value >= scenario->weight; ++scenario) value -= scenario->weight;
    return *scenario;
}

void run_seed(int seed, const Options& options, std::ostream& output) {
    output << "seed " << seed << std::endl;
    Context world(MPI_COMM_WORLD, seed, options.output_directory + "/data-");
    Random& random = world.shared_random;
    MPI_Comm comm = MPI_COMM_WORLD;
    if (random.draw_one_in(2)) {
        comm = world.duplicate_communicator();
        if (random.draw_one_in(2)) CALL(MPI_Comm_set_errhandler, comm, MPI_ERRORS_RETURN);
    }
    const int step_count = random.draw_between(2, 6);
    const int pause_step = seed % pause_seed_period == pause_seed_period - 1 ? random.draw_below(step_count) : -1;
    for (int step = 0; step < step_count; ++step) {
        const Scenario& scenario = draw_scenario(random);
        output << "step " << scenario.name << std::endl;  // flushed, so that a crash or hang is attributed to it
        Context context = world.create_child(comm);
        if (step == pause_step && random.draw_below(world.size) == world.rank) context.pause_countdown = 0;
        scenario.run(context);
        // Keeps the next step's messages from this step's wildcard receives.
        CALL(MPI_Barrier, comm);
        if (step + 1 == step_count && comm != MPI_COMM_WORLD) CALL(MPI_Comm_free, &comm);
        for (const std::string& line : std::exchange(thread_trace, {})) output << "  " << line << '\n';
    }
    output << "end" << std::endl;
    // No rank starts the next seed until all have written this one.
    CALL(MPI_Barrier, MPI_COMM_WORLD);
}

// Ends a rank that hangs. The launcher then ends the others.
void exit_on_timeout(int /*signal*/) {
    for (const char* text : {"timeout in ", current_call, "\n"}) {
        if (write(STDERR_FILENO, text, std::strlen(text)) < 0) break;
    }
    _exit(timeout_exit_status);
}

int run_seeds(const Options& options) {
    std::signal(SIGALRM, exit_on_timeout);
    alarm(options.timeout_seconds);
    int provided = MPI_THREAD_SINGLE;
    int rank = 0;
    MPI_Init_thread(nullptr, nullptr, options.thread_level, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    // Threads and other launches compete for the processors too, so always yield.
    mpisafe::conformance::enable_yield_if_oversubscribed(std::numeric_limits<int>::max());
    std::ofstream output(options.output_directory + "/rank-" + std::to_string(rank) + ".trace");
    if (!output) {
        std::cerr << "cannot write a trace in OUTPUT_DIRECTORY " << options.output_directory << '\n';
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    // Not initialized, so only the pages in use cost memory.
    const auto send_buffer = std::make_unique_for_overwrite<char[]>(send_buffer_bytes);
    MPI_Buffer_attach(send_buffer.get(), send_buffer_bytes);
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &user_operation_keyval, nullptr);
    for (int seed = options.first_seed; seed < options.first_seed + options.seed_count; ++seed) {
        alarm(options.timeout_seconds);
        run_seed(seed, options, output);
    }
    flush_buffered_sends();
    MPI_Type_free_keyval(&user_operation_keyval);
    return MPI_Finalize();
}

}  // namespace
}  // namespace differential

int main(int argc, char** argv) {
    if (argc != 6) {
        std::cerr << "Usage: " << argv[0]
                  << " OUTPUT_DIRECTORY FIRST_SEED SEED_COUNT single|multiple TIMEOUT_SECONDS\n";
        return 2;
    }
    return differential::run_seeds(
        {.output_directory = argv[1],
         .first_seed = std::stoi(argv[2]),
         .seed_count = std::stoi(argv[3]),
         .thread_level = std::string(argv[4]) == "multiple" ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
         .timeout_seconds = static_cast<unsigned>(std::stoi(argv[5]))});
}
