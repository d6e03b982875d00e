// Construction and early destruction of communicators, and sessions.
#include "tests/differential/generator/scenarios.hpp"

namespace differential {
namespace {

// Runs mixed requests on `comm` and frees it, sometimes while they are pending.
void use_and_free(Context& context, MPI_Comm comm) {
    Context child = context.create_child(comm);
    RequestSet requests;
    const bool frees_early = child.shared_random.draw_one_in(2);
    if (frees_early) {
        add_messages(child, requests);
        if (can_free_during_collective) add_collectives(child, requests);
        CALL(MPI_Comm_free, &comm);
    } else {
        add_mixed_requests(child, requests);
    }
    requests.complete(child);
    if (!frees_early) CALL(MPI_Comm_free, &comm);
}

}  // namespace

void add_mixed_requests(Context& context, RequestSet& requests) {
    Random& random = context.shared_random;
    if (random.draw_one_in(2)) add_collectives(context, requests);
    if (!random.draw_one_in(4)) add_messages(context, requests);
    if (random.draw_one_in(3)) add_cancelled_receive(context, requests);
    if (random.draw_one_in(2)) add_generalized_request(context, requests);
    if (random.draw_one_in(4)) requests.add("null request");
}

void run_mixed_requests(Context& context) {
    RequestSet requests;
    add_mixed_requests(context, requests);
    requests.complete(context);
}

void run_constructors(Context& context) {
    MPI_Comm comm = MPI_COMM_NULL;
    const int constructor = context.shared_random.draw_below(4);
    if (constructor == 0) {
        comm = context.duplicate_communicator();
    } else if (constructor == 1) {
        CALL(MPI_Comm_split, context.comm, context.local_random.draw_below(2), -context.rank, &comm);
    } else if (constructor == 2) {
        const int is_periodic = 1;
        CALL(MPI_Cart_create, context.comm, 1, &context.size, &is_periodic, 0, &comm);
    } else {
        MPI_Group group = MPI_GROUP_NULL;
        CALL(MPI_Comm_group, context.comm, &group);
        CALL(MPI_Comm_create_group, context.comm, group, 3, &comm);
        CALL(MPI_Group_free, &group);
    }
    use_and_free(context, comm);
}

// Collectives on different communicators may start in a different order on each rank, if the first is nonblocking.
void run_idup(Context& context) {
    MPI_Comm parents[] = {context.duplicate_communicator(), context.duplicate_communicator()};
    MPI_Comm children[] = {MPI_COMM_NULL, MPI_COMM_NULL};
    RequestSet requests;
    const auto start_idup = [&](int index) {
        CALL(MPI_Comm_idup, parents[index], &children[index], &requests.add("MPI_Comm_idup").handle);
    };
    const int second_call = context.shared_random.draw_below(3);
    const bool is_idup_first = context.local_random.draw_one_in(2);
    context.inject_delay();
    if (is_idup_first) start_idup(0);
    if (second_call == 0) start_idup(1);
    if (second_call == 1) CALL(MPI_Comm_dup, parents[1], &children[1]);
    if (second_call == 2) add_mixed_requests(context, requests);
    if (!is_idup_first) start_idup(0);
    requests.complete(context);
    for (const MPI_Comm child : children) {
        if (child != MPI_COMM_NULL) use_and_free(context, child);
    }
    for (MPI_Comm& parent : parents) CALL(MPI_Comm_free, &parent);
}

void run_sessions([[maybe_unused]] Context& context) {
#if HAS_MPI_4_0
    MPI_Session session = MPI_SESSION_NULL;
    MPI_Info info = MPI_INFO_NULL;
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Comm comm = MPI_COMM_NULL;
    CALL(MPI_Info_create, &info);
    CALL(MPI_Info_set, info, "thread_level", has_thread_multiple() ? "MPI_THREAD_MULTIPLE" : "MPI_THREAD_SINGLE");
    CALL(MPI_Session_init, info, MPI_ERRORS_RETURN, &session);
    CALL(MPI_Info_free, &info);
    CALL(MPI_Group_from_session_pset, session, "mpi://WORLD", &group);
    const std::string tag = std::to_string(context.shared_random.next());
    CALL(MPI_Comm_create_from_group, group, tag.c_str(), MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    CALL(MPI_Group_free, &group);
    // The requests of one wait call must belong to one session, and generalized requests belong to none.
    Context child = context.create_child(comm);
    run_messages(child);
    run_collectives(child);
    flush_buffered_sends();
    CALL(MPI_Comm_free, &comm);
    record("MPI_Session_finalize class", get_error_class(CALL(MPI_Session_finalize, &session)));
#endif
}

}  // namespace differential
