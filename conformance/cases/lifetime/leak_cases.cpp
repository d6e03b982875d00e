// Objects that remain at MPI_Finalize. An incomplete operation is erroneous. An unfreed handle is legal, but the layer
// must warn about it.
#include "conformance/runner/error_case.hpp"

namespace mpisafe::conformance {
namespace {

int* allocate_int(Run& run) { return static_cast<int*>(run.make_filled_buffer(int_type, 1, 1).data()); }

void send_int(Run& run, MPI_Comm comm, int tag = 0) { CALL(MPI_Send, allocate_int(run), 1, MPI_INT, 1, tag, comm); }

void receive_int(Run& run, MPI_Comm comm, int tag = 0) {
    CALL(MPI_Recv, allocate_int(run), 1, MPI_INT, 0, tag, comm, MPI_STATUS_IGNORE);
}

void wait_if_legal(const Run& run, MPI_Request& request) {
    if (!run.is_erroneous()) CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
}

void leak_send_request(Run& run) {
    if (run.rank() == 1) return receive_int(run, run.comm());
    MPI_Request request = MPI_REQUEST_NULL;
    CALL(MPI_Isend, allocate_int(run), 1, MPI_INT, 1, 0, run.comm(), &request);
    if (!run.is_erroneous()) CALL(MPI_Request_free, &request);
}

// The reply tells the sender that its buffer is free again.
void leak_send_request_until_reply(Run& run) {
    leak_send_request(run);
    run.rank() == 1 ? run.send_signal(0) : run.wait_for_signal(1);
}

void overwrite_request(Run& run) {
    MPI_Request request = MPI_REQUEST_NULL;
    for (int tag = 0; tag < 2; ++tag) {
        if (run.rank() == 0) send_int(run, run.comm(), tag);
        if (run.rank() == 1) CALL(MPI_Irecv, allocate_int(run), 1, MPI_INT, 0, tag, run.comm(), &request);
        wait_if_legal(run, request);
    }
    CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
}

void leak_unmatched_receive(Run& run) {
    MPI_Request request = MPI_REQUEST_NULL;
    CALL(MPI_Irecv, allocate_int(run), 1, MPI_INT, MPI_ANY_SOURCE, 0, run.comm(), &request);
    if (!run.is_erroneous()) CALL(MPI_Cancel, &request);
    wait_if_legal(run, request);
}

void leak_barrier_request(Run& run) {
    MPI_Request request = MPI_REQUEST_NULL;
    CALL(MPI_Ibarrier, MPI_COMM_WORLD, &request);
    wait_if_legal(run, request);
}

// Two messages, of which the second is not received.
void leak_message(Run& run, MPI_Comm comm) {
    if (run.rank() == 1) {
        receive_int(run, comm);
        if (!run.is_erroneous()) receive_int(run, comm);
        return;
    }
    send_int(run, comm);
    send_int(run, comm);
}

void leak_matched_message(Run& run) {
    if (run.rank() == 0) return send_int(run, run.comm());
    MPI_Message message = MPI_MESSAGE_NULL;
    CALL(MPI_Mprobe, 0, 0, run.comm(), &message, MPI_STATUS_IGNORE);
    if (!run.is_erroneous()) CALL(MPI_Mrecv, allocate_int(run), 1, MPI_INT, &message, MPI_STATUS_IGNORE);
}

std::vector<ErrorCaseSpec> list_leak_cases() {
    return {
        {"request/send", "11.2.2", "The request of a send is never completed", "The request of a send is freed",
         leak_send_request_until_reply},
        {"request/overwritten", "11.2.2", "A second receive overwrites the request of the first",
         "A second receive reuses a completed request", overwrite_request, true},
        {"request/unmatched", "11.2.2", "A receive that nothing matches is left pending",
         "A receive that nothing matches is cancelled", leak_unmatched_receive},
        {"request/collective", "6.12 and 11.2.2", "MPI_Ibarrier is never completed", "MPI_Ibarrier is completed",
         leak_barrier_request},
        {"message/world", "11.2.2", "One of two messages is never received", "Both of two messages are received",
         [](Run& run) { leak_message(run, MPI_COMM_WORLD); }},
        {"message/freed-communicator", "11.2.2", "A communicator is freed with a message never received",
         "A communicator is freed after its messages are received", [](Run& run) { leak_message(run, run.comm()); }},
        {"message/matched", "3.8.2 and 11.2.2", "A message is matched by MPI_Mprobe but never received",
         "A message is matched and received", leak_matched_message},
    };
}

template <class Handle>
void add_handle(Catalog& catalog, const std::string& name, const std::string& description, void (*make)(Run&, Handle*),
                int (*free)(Handle*)) {
    for (const bool freed : {false, true}) {
        const auto body = [=](Run& run) {
            Handle handle{};
            make(run, &handle);
            if (freed) event_log::end_call(free(&handle));
        };
        catalog.add_legal({.id = "lifetime/handle/" + name + (freed ? "/freed" : "/kept"),
                           .purpose = description + (freed ? " is freed" : " is never freed, which is legal"),
                           .section = "11.2.2",
                           .body = body,
                           .leaks = !freed,
                           .warning = freed ? "" : "warning[leak]",
                           .must_warn = !freed});
    }
}

void create_group(Run&, MPI_Group* handle) {
    MPI_Group world = MPI_GROUP_NULL;
    const int first = 0;
    CALL(MPI_Comm_group, MPI_COMM_WORLD, &world);
    CALL(MPI_Group_incl, world, 1, &first, handle);
    CALL(MPI_Group_free, &world);
}

const Registration leak_cases([](Catalog& catalog) {
    add_error_cases(catalog, {.id = "lifetime/", .leaks = true}, list_leak_cases());
    add_handle<MPI_Datatype>(
        catalog, "datatype", "A datatype",
        [](Run&, MPI_Datatype* handle) { CALL(MPI_Type_contiguous, 2, MPI_INT, handle); }, MPI_Type_free);
    add_handle<MPI_Comm>(
        catalog, "communicator", "A communicator",
        [](Run& run, MPI_Comm* handle) { CALL(MPI_Comm_dup, run.comm(), handle); }, MPI_Comm_free);
    add_handle<MPI_Group>(catalog, "group", "A group", create_group, MPI_Group_free);
    add_handle<MPI_Op>(
        catalog, "operation", "An operation",
        [](Run&, MPI_Op* handle) {
            CALL(
                MPI_Op_create, [](void*, void*, int*, MPI_Datatype*) {}, 1, handle);
        },
        MPI_Op_free);
    add_handle<MPI_Request>(
        catalog, "persistent", "An inactive persistent request",
        [](Run& run, MPI_Request* handle) {
            CALL(MPI_Send_init, allocate_int(run), 1, MPI_INT, 0, 0, run.comm(), handle);
        },
        MPI_Request_free);
});

}  // namespace
}  // namespace mpisafe::conformance
