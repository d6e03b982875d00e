// mpisafe-cases: lists the conformance cases, or runs some of them, one after another, under an MPI launcher.
#include <cstdio>
#include <stdexcept>

#include "conformance/runner/idle_yield.hpp"
#include "conformance/runner/run.hpp"
#include "conformance/runner/watchdog.hpp"

namespace mpisafe::conformance {
namespace {

constexpr const char* usage =
    "usage: mpisafe-cases --list\n"
    "       mpirun -n RANKS mpisafe-cases [--log DIRECTORY] CASE...\n"
    "Prints the events of each rank. `mpisafe conform` launches the cases and classifies the results.\n";

bool is_finalized() {
    int flag = 0;
    MPI_Finalized(&flag);
    return flag != 0;
}

// An attribute on MPI_COMM_SELF frees the communicator in MPI_Finalize, since some cases call that themselves.
MPI_Comm create_control_comm() {
    static MPI_Comm control = MPI_COMM_NULL;
    const auto free_control = [](MPI_Comm, int, void*, void*) { return MPI_Comm_free(&control); };
    int key = MPI_KEYVAL_INVALID;
    CALL(MPI_Comm_dup, MPI_COMM_WORLD, &control);
    CALL(MPI_Comm_create_keyval, MPI_COMM_NULL_COPY_FN, free_control, &key, nullptr);
    CALL(MPI_Comm_set_attr, MPI_COMM_SELF, key, nullptr);
    return control;
}

void run_sequentially(const std::vector<const Case*>& cases, const std::string& scratch_directory, bool has_threads) {
    // An erroneous case may leave an operation pending that still uses its Run's memory.
    static std::list<Run> runs;
    MPI_Comm control = create_control_comm();
    for (const Case* entry : cases) {
        event_log::record("begin", entry->id);
        if (!entry->missing.empty() || (entry->threads && !has_threads)) {
            event_log::record("unsupported", entry->missing.empty() ? "MPI_THREAD_MULTIPLE" : entry->missing);
        } else {
            Run& run = runs.emplace_back(*entry, control, scratch_directory);
            entry->body(run);
            run.finish();
            if (entry->is_legal()) runs.pop_back();
        }
        event_log::record("end");
        if (is_finalized()) return;
        CALL(MPI_Barrier, control);
    }
    event_log::record("finalize");
}

int run_cases(const std::vector<const Case*>& cases, const std::string& log_directory) {
    if (!log_directory.empty()) {
        event_log::redirect_to(log_directory);
        start_watchdog(log_directory + "/lease");
    }
    int required = MPI_THREAD_FUNNELED;
    for (const Case* entry : cases) {
        if (entry->threads) required = MPI_THREAD_MULTIPLE;
    }
    int provided = 0;
    int rank = 0;
    int size = 0;
    MPI_Init_thread(nullptr, nullptr, required, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    event_log::start(rank, size);
    enable_yield_if_oversubscribed(size);
    for (const Case* entry : cases) {
        if (entry->ranks == size) continue;
        MPI_Finalize();
        throw std::runtime_error(entry->id + " needs " + std::to_string(entry->ranks) + " ranks, but this world has " +
                                 std::to_string(size) + ".");
    }
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    run_sequentially(cases, log_directory.empty() ? "." : log_directory, provided == MPI_THREAD_MULTIPLE);
    if (!is_finalized()) CALL(MPI_Finalize, );
    event_log::record("exit");
    return 0;
}

int run_command(const std::vector<std::string>& arguments) {
    std::vector<std::string> ids;
    std::string log_directory;
    for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
        if (*argument == "--help") return std::fputs(usage, stdout) < 0;
        if (*argument == "--list") {
            const Catalog all = Catalog::load();
            for (const auto& [id, entry] : all.cases()) std::puts(format_list_line(entry).c_str());
            return 0;
        }
        if (*argument == "--log" && argument + 1 != arguments.end()) {
            log_directory = *++argument;
            continue;
        }
        ids.push_back(*argument);
    }
    static const Catalog catalog = Catalog::load(ids);
    std::vector<const Case*> cases;
    for (const std::string& id : ids) {
        const auto found = catalog.cases().find(id);
        if (found == catalog.cases().end()) throw std::runtime_error("no case is named " + id + "; see --list.");
        cases.push_back(&found->second);
    }
    if (!cases.empty()) return run_cases(cases, log_directory);
    std::fputs(usage, stderr);
    return 2;
}

}  // namespace
}  // namespace mpisafe::conformance

int main(int argc, char** argv) {
    try {
        return mpisafe::conformance::run_command({argv + 1, argv + argc});
    } catch (const std::exception& error) {
        std::fprintf(stderr, "mpisafe-cases: %s\n", error.what());
        return 2;
    }
}
