// The launcher's exit status when a job aborts or its ranks exit with codes. The standard gives only advice on it.
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>
#include <thread>

#include "conformance/runner/communicators.hpp"
#include "conformance/runner/termination.hpp"

namespace mpisafe::conformance {
namespace {

constexpr int rank_count = 3;
constexpr int default_code = 42;
// How long a rank outside the aborted communicator waits to be killed before it records that it survived.
constexpr unsigned survival_timeout_seconds = 3;

[[noreturn]] void wait_until_killed() {
    for (;;) pause();
}

[[noreturn]] void abort_with_code(MPI_Comm comm, int code) {
    event_log::record("leave", "called MPI_Abort with " + std::to_string(code));
    event_log::begin_call("MPI_Abort");
    MPI_Abort(comm, code);
    event_log::record_rank_value("abort_returned");
    wait_until_killed();
}

// No rank may exit before all have logged their codes.
void synchronize_ranks(const Run& run) { CALL(MPI_Barrier, run.comm()); }

// What the other ranks do during the abort. Their calls may fail as the job terminates.
struct Activity {
    std::string name;
    std::string description;
    void (*action)(Run&);
};

void receive(Run& run) { MPI_Recv(nullptr, 0, MPI_INT, MPI_ANY_SOURCE, 0, run.comm(), MPI_STATUS_IGNORE); }

struct AbortScope {
    std::string name;
    std::string description;
    MPI_Comm (*make)(Run&);
};

MPI_Comm get_world_comm(Run&) { return MPI_COMM_WORLD; }

MPI_Comm split_by_parity(Run& run) {
    MPI_Comm newcomm = MPI_COMM_NULL;
    CALL(MPI_Comm_split, run.comm(), run.rank() % 2, 0, &newcomm);
    return run.adopt_comm(newcomm);
}

bool contains_rank(MPI_Comm comm, int other_rank) {
    int inter = 0;
    CALL(MPI_Comm_test_inter, comm, &inter);
    return inter != 0 || translate_world_rank(comm, other_rank) != MPI_UNDEFINED;
}

struct AbortScenario {
    int code = default_code;
    int rank = 0;
    MPI_Comm (*comm)(Run&) = get_world_comm;
    void (*others)(Run&) = receive;
    void (*abort_function)(MPI_Comm, int code) = abort_with_code;
    bool passes_code = true;

    void operator()(Run& run) const {
        MPI_Comm aborted = comm(run);
        const bool inside = contains_rank(aborted, rank);
        if (run.rank() == rank && passes_code) event_log::record_rank_value("abort_code", std::to_string(code));
        synchronize_ranks(run);
        if (run.rank() == rank) {
            run.delay_with_progress();
            abort_function(aborted, code);
        } else if (inside) {
            others(run);
        } else {
            sleep(survival_timeout_seconds);
            event_log::record_rank_value("spared");
            exit_with_code(0);
        }
        wait_until_killed();
    }
};

Case make_abort_case(const std::string& id, const std::string& purpose, std::function<void(Run&)> body) {
    return {.id = "abort/" + id,
            .purpose = purpose,
            .section = "11.4.2",
            .ranks = rank_count,
            .body = std::move(body),
            .basis = Basis::advice,
            .ends_job = true};
}

void add_codes(Catalog& catalog) {
    for (const int code : {0, 1, default_code, 127, 137, 255, 256, 257, 1000, 65536, INT_MAX, -1, -8, -256, INT_MIN}) {
        const std::string number = std::to_string(code);
        Case entry = make_abort_case("code/" + (code < 0 ? "minus" + number : number),
                                     "Rank 0 aborts the world with code " + number, AbortScenario{.code = code});
        if (code < 0 || code > 255) entry.warning = "warning[abort-code]";
        entry.quick = code == default_code || code == 256 || code == -1;
        catalog.add_legal(entry);
    }
}

void add_callers(Catalog& catalog) {
    const std::vector<AbortScope> scopes{{"world", "the world", get_world_comm},
                                         {"self", "MPI_COMM_SELF", [](Run&) { return MPI_COMM_SELF; }},
                                         {"reversed", "the world in reverse order", make_reversed_comm},
                                         {"split", "its part of a split world", split_by_parity},
                                         {"inter", "an intercommunicator", make_intercomm}};
    for (const AbortScope& scope : scopes) {
        for (int rank = scope.make == get_world_comm ? 1 : 0; rank < rank_count; ++rank) {
            const std::string number = std::to_string(rank);
            catalog.add_legal(make_abort_case("communicator/" + scope.name + "/rank-" + number,
                                              "Rank " + number + " aborts " + scope.description + " with code 42",
                                              AbortScenario{.rank = rank, .comm = scope.make}));
        }
    }
    const std::vector<Activity> activities{
        {"in-barrier", "are in a barrier", [](Run& run) { MPI_Barrier(run.comm()); }},
        {"in-finalize", "are in MPI_Finalize", [](Run&) { MPI_Finalize(); }},
        {"outside-mpi", "make no MPI call", [](Run&) {}},
        {"ignoring-sigterm", "ignore SIGTERM", [](Run&) { signal(SIGTERM, SIG_IGN); }}};
    for (const Activity& activity : activities) {
        catalog.add_legal(make_abort_case("others/" + activity.name,
                                          "Rank 1 aborts with code 42 while the others " + activity.description,
                                          AbortScenario{.rank = 1, .others = activity.action}));
    }
    Case threaded = make_abort_case("caller/thread", "A second thread of rank 0 aborts with code 42",
                                    AbortScenario{.abort_function = [](MPI_Comm comm, int code) {
                                        std::thread(abort_with_code, comm, code).join();
                                    }});
    threaded.threads = true;
    catalog.add_legal(threaded);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the type is MPI's
void abort_from_handler(MPI_Comm* comm, int*, ...) { abort_with_code(*comm, default_code); }

void raise_error(MPI_Comm comm, MPI_Errhandler handler) {
    CALL(MPI_Comm_set_errhandler, comm, handler);
    event_log::record("leave", "raised MPI_ERR_OTHER");
    MPI_Comm_call_errhandler(comm, MPI_ERR_OTHER);
    event_log::record_rank_value("abort_returned");
}

void add_handlers(Catalog& catalog) {
    catalog.add_legal(make_abort_case("caller/handler", "An error handler of rank 0 aborts with code 42",
                                      AbortScenario{.abort_function = [](MPI_Comm comm, int) {
                                          MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
                                          CALL(MPI_Comm_create_errhandler, abort_from_handler, &handler);
                                          raise_error(comm, handler);
                                      }}));
    Case fatal = make_abort_case(
        "caller/errors-are-fatal", "Rank 0 raises an error under MPI_ERRORS_ARE_FATAL",
        AbortScenario{.abort_function = [](MPI_Comm comm, int) { raise_error(comm, MPI_ERRORS_ARE_FATAL); },
                      .passes_code = false});
    fatal.section = "9.3 and 11.4.2";
    catalog.add_legal(fatal);
    fatal.id = "abort/caller/errors-abort";
    fatal.purpose = "Rank 0 raises an error under MPI_ERRORS_ABORT";
#ifdef MPI_ERRORS_ABORT
    fatal.body = AbortScenario{.abort_function = [](MPI_Comm comm, int) { raise_error(comm, MPI_ERRORS_ABORT); },
                               .passes_code = false};
#else
    fatal.missing = "MPI_ERRORS_ABORT";
#endif
    catalog.add_legal(fatal);
}

using Codes = std::array<int, rank_count>;

std::string format_codes(const Codes& codes) {
    return std::to_string(codes[0]) + ", " + std::to_string(codes[1]) + " and " + std::to_string(codes[2]);
}

[[noreturn]] void abort_on_all_ranks(Run& run, int code) {
    event_log::record_rank_value("abort_code", std::to_string(code));
    synchronize_ranks(run);
    abort_with_code(MPI_COMM_WORLD, code);
}

[[noreturn]] void exit_on_all_ranks(Run& run, int code, bool finalizing = true) {
    event_log::record_rank_value("exit_code", std::to_string(code));
    synchronize_ranks(run);
    if (!finalizing) exit_with_code(code);
    run.finish();
    finalize_and_exit(code);
}

Case make_exit_case(const std::string& id, const std::string& purpose, std::function<void(Run&)> body) {
    Case entry = make_abort_case(id, purpose, std::move(body));
    entry.section = "11.2.2 and 11.4.2";
    return entry;
}

void add_all_ranks(Catalog& catalog) {
    for (const auto& [name, codes] : std::map<std::string, Codes>{{"same", {7, 7, 7}}, {"different", {1, 2, 4}}}) {
        catalog.add_legal(
            make_abort_case("all/" + name, "The ranks abort at once, with " + format_codes(codes),
                            [codes = codes](Run& run) { abort_on_all_ranks(run, codes.at(run.rank())); }));
    }
    const std::map<std::string, Codes> exits{{"same", {7, 7, 7}},       {"different", {1, 2, 4}},
                                             {"first-only", {3, 0, 0}}, {"last-only", {0, 0, 3}},
                                             {"negative", {0, -8, 0}},  {"above-255", {0, 256, 0}}};
    for (const auto& [name, codes] : exits) {
        catalog.add_legal(make_exit_case("exit/" + name, "The ranks finalize, and exit with " + format_codes(codes),
                                         [codes = codes](Run& run) { exit_on_all_ranks(run, codes.at(run.rank())); }));
    }
}

void add_unfinalized(Catalog& catalog) {
    const Case control_case = make_exit_case("unfinalized/legal", "Every rank finalizes, and exits with 0",
                                             [](Run& run) { exit_on_all_ranks(run, 0); });
    for (const int code : {0, 3}) {
        for (const bool all : {false, true}) {
            const std::string number = std::to_string(code);
            Case entry = make_exit_case(
                std::string("unfinalized/") + (all ? "all/" : "one/") + number,
                (all ? "Every rank exits with " : "Rank 1 alone exits with ") + number + " without finalizing",
                [=](Run& run) {
                    const bool omits = all || run.rank() == 1;
                    exit_on_all_ranks(run, omits ? code : 0, !omits);
                });
            entry.section = "11.2.2";
            entry.basis = Basis::standard;
            catalog.add_erroneous(entry, control_case);
        }
    }
}

// The portable way to choose the job's status.
void add_code_reductions(Catalog& catalog) {
    struct CodeReduction {
        std::string name;
        MPI_Op op;
        Codes codes;
        int expected;
        bool aborts = false;
    };
    for (const CodeReduction& reduction : std::vector<CodeReduction>{{"max", MPI_MAX, {0, 5, 3}, 5},
                                                                     {"min", MPI_MIN, {0, -8, -1}, -8},
                                                                     {"bor", MPI_BOR, {1, 2, 4}, 7},
                                                                     {"max-then-abort", MPI_MAX, {0, 5, 3}, 5, true}}) {
        catalog.add_legal(make_exit_case(
            "agreed/" + reduction.name,
            "The ranks reduce " + format_codes(reduction.codes) + " to " + std::to_string(reduction.expected) +
                (reduction.aborts ? ", and all abort with it" : ", and all exit with it"),
            [reduction](Run& run) {
                int code = reduction.codes.at(run.rank());
                CALL(MPI_Allreduce, MPI_IN_PLACE, &code, 1, MPI_INT, reduction.op, run.comm());
                run.expect(code == reduction.expected, "the agreed code is " + std::to_string(code));
                if (reduction.aborts) abort_on_all_ranks(run, code);
                exit_on_all_ranks(run, code);
            }));
    }
}

const Registration status_cases([](Catalog& catalog) {
    for (const auto add : {add_codes, add_callers, add_handlers, add_all_ranks, add_unfinalized, add_code_reductions})
        add(catalog);
});

}  // namespace
}  // namespace mpisafe::conformance
