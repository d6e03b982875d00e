// Calls with valid arguments that are made after MPI_Finalize or from the wrong thread, on every rank.
#include <thread>

#include "conformance/runner/error_case.hpp"

namespace mpisafe::conformance {
namespace {

void exchange_ranks(const Run& run, MPI_Comm comm) {
    const int rank = run.rank();
    const int peer = 1 - rank;
    int received = -1;
    CALL(MPI_Sendrecv, &rank, 1, MPI_INT, peer, 0, &received, 1, MPI_INT, peer, 0, comm, MPI_STATUS_IGNORE);
    run.expect(received == peer, "the peer's rank did not arrive");
}

void call_barrier(const Run&, MPI_Comm comm) { CALL(MPI_Barrier, comm); }

void query_rank(const Run& run, MPI_Comm comm) {
    int rank = -1;
    CALL(MPI_Comm_rank, comm, &rank);
    run.expect(rank == run.rank(), "the rank is wrong");
}

void call_after_finalize(Run& run, const std::function<void()>& call) {
    if (!run.is_erroneous()) call();
    run.finish();
    CALL(MPI_Finalize, );
    int version = 0;
    int subversion = 0;
    CALL(MPI_Get_version, &version, &subversion);  // allowed at any time
    if (run.is_erroneous()) call();
}

void call_from_second_thread(Run& run, const std::function<void()>& call) {
    int level = 0;
    CALL(MPI_Query_thread, &level);
    if (level != MPI_THREAD_FUNNELED)
        return event_log::record("unsupported", "MPI_THREAD_FUNNELED as a level of its own");
    run.mark_ready();
    std::thread second([&] {
        if (run.is_erroneous()) call();
    });
    if (!run.is_erroneous()) call();
    second.join();
}

// No user error handler applies after MPI_Finalize, so a library can report the error only by terminating the process.
void add_finalized_case(Catalog& catalog, const std::string& name, const std::string& function,
                        const std::function<void(Run&)>& body) {
    catalog.add_with_control_case({.id = "argument/finalized/" + name,
                                   .purpose = function + " is called after MPI_Finalize",
                                   .section = "11.2.2 and 11.4.1",
                                   .body = body,
                                   .fatal_errors = true},
                                  function + " is called before MPI_Finalize, and MPI_Get_version after");
}

void add_call(Catalog& catalog, const std::string& name, const std::string& function,
              void (*call)(const Run&, MPI_Comm)) {
    add_finalized_case(catalog, name, function,
                       [=](Run& run) { call_after_finalize(run, [&] { call(run, MPI_COMM_WORLD); }); });
    catalog.add_with_control_case(
        {.id = "argument/thread/" + name,
         .purpose = "A second thread calls " + function + " under MPI_THREAD_FUNNELED",
         .section = "11.2.1",
         .body = [=](Run& run) { call_from_second_thread(run, [&] { call(run, run.comm()); }); }},
        "The main thread of two calls " + function + " under MPI_THREAD_FUNNELED");
}

const Registration caller_cases([](Catalog& catalog) {
    add_call(catalog, "sendrecv", "MPI_Sendrecv", exchange_ranks);
    add_call(catalog, "barrier", "MPI_Barrier", call_barrier);
    add_call(catalog, "comm-rank", "MPI_Comm_rank", query_rank);
    add_finalized_case(catalog, "type-free", "MPI_Type_free", [](Run& run) {
        MPI_Datatype type = MPI_DATATYPE_NULL;
        CALL(MPI_Type_contiguous, 2, MPI_INT, &type);
        call_after_finalize(run, [&] { CALL(MPI_Type_free, &type); });
    });
});

}  // namespace
}  // namespace mpisafe::conformance
