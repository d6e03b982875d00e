// Attribute, generalized-request and error-handler callbacks that themselves call MPI.
#include <atomic>
#include <string_view>
#include <thread>

#include "tests/differential/generator/scenarios.hpp"

namespace differential {
namespace {

bool can_communicate_in_callbacks() { return !holds_lock_in_callbacks || !has_thread_multiple(); }

// A message to the own rank, which uses the layer's point-to-point and request code from inside a callback.
int exchange_with_self(int value) {
    int received = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    // The tag separates the threads.
    static std::atomic<int> thread_count = 0;
    thread_local const int tag = thread_count++ % 32767;
    CALL(MPI_Irecv, &received, 1, MPI_INT, 0, tag, MPI_COMM_SELF, &request);
    CALL(MPI_Send, &value, 1, MPI_INT, 0, tag, MPI_COMM_SELF);
    CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
    return received;
}

struct GeneralizedState {
    void record_callback(const char* name) {
        const std::string entry = format_values("|", name, "in", current_call, "");
        // These calls may query a finished request each time they are polled.
        const std::string_view call = current_call;
        const bool is_polled = call == "MPI_Request_get_status_all" || (call == "MPI_Testall" && !testall_queries_once);
        // These return as soon as any request has finished, which need not be this one.
        if (call == "MPI_Request_get_status_any" || call == "MPI_Request_get_status_some") return;
        if (!is_polled || !callbacks.ends_with(entry)) callbacks += entry;
        if (communicates) exchange_with_self(1);
    }

    std::string callbacks;
    bool communicates = false;
    bool has_worker = false;
    int query_result = MPI_SUCCESS;
    std::jthread worker;
};

int query_request(void* extra_state, MPI_Status* status) {
    auto& state = *static_cast<GeneralizedState*>(extra_state);
    state.record_callback("query");
    status->MPI_SOURCE = 1;
    status->MPI_TAG = 77;
    CALL(MPI_Status_set_elements, status, MPI_BYTE, 12);
    CALL(MPI_Status_set_cancelled, status, 0);
    return state.query_result;
}

int free_request(void* extra_state) {
    auto& state = *static_cast<GeneralizedState*>(extra_state);
    // The later of the wait and the worker's MPI_Grequest_complete runs this callback.
    const CallScope scope(state.has_worker ? "either thread" : current_call);
    state.record_callback("free");
    return MPI_SUCCESS;
}

int cancel_request(void* extra_state, int /*is_complete*/) {
    static_cast<GeneralizedState*>(extra_state)->record_callback("cancel");
    return MPI_SUCCESS;
}

int copy_comm_attribute(MPI_Comm comm, int /*keyval*/, void* /*extra_state*/, void* value, void* copy, int* flag) {
    int size = 0;
    CALL(MPI_Comm_size, comm, &size);
    record("communicator copy callback in", current_call, "size", size);
    *static_cast<void**>(copy) = value;
    *flag = 1;
    return MPI_SUCCESS;
}

// `value` is the scenario's context. Libraries such as PETSc communicate here.
int delete_comm_attribute(MPI_Comm /*comm*/, int /*keyval*/, void* value, void* /*extra_state*/) {
    record("communicator delete callback in", current_call);
    const Context& context = *static_cast<Context*>(value);
    int received = 0;
    int sum = 0;
    CALL(MPI_Sendrecv, &context.rank, 1, MPI_INT, context.get_right_rank(), 0, &received, 1, MPI_INT,
         context.get_left_rank(), 0, context.comm, MPI_STATUS_IGNORE);
    CALL(MPI_Allreduce, &received, &sum, 1, MPI_INT, MPI_SUM, context.comm);
    record("received", received, "sum", sum);
    return MPI_SUCCESS;
}

int synchronize_on_delete(MPI_Comm comm, int /*keyval*/, void* /*value*/, void* /*extra_state*/) {
    record("synchronizing delete callback in", current_call);
    return CALL(MPI_Barrier, comm);
}

int delete_type_attribute(MPI_Datatype /*type*/, int /*keyval*/, void* /*value*/, void* /*extra_state*/) {
    record("datatype delete callback in", current_call, "received", exchange_with_self(5));
    return MPI_SUCCESS;
}

void handle_error(MPI_Comm* /*comm*/, int* code, ...) {
    record("error handler in", current_call, "class", get_error_class(*code));
    if (can_communicate_in_callbacks()) record("received", exchange_with_self(9));
}

// Completes one transfer of `type` on `comm`, so that the layer has seen both objects in use.
void transfer_once(Context& context, MPI_Comm comm, MPI_Datatype type) {
    const int sent[2] = {context.rank, 7};
    int received[2] = {};
    MPI_Request request = MPI_REQUEST_NULL;
    CALL(MPI_Irecv, received, 1, type, context.get_left_rank(), 0, comm, &request);
    if (context.local_random.draw_one_in(2)) CALL(MPI_Request_free, &request);
    CALL(MPI_Barrier, context.comm);
    CALL(MPI_Ssend, sent, 1, type, context.get_right_rank(), 0, comm);
    // Messages do not overtake, so the short message above has arrived once this one has.
    CALL(MPI_Sendrecv, nullptr, 0, MPI_INT, context.get_right_rank(), 0, nullptr, 0, MPI_INT, context.get_left_rank(),
         0, comm, MPI_STATUS_IGNORE);
    CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
    record("received", received[0], received[1]);
}

}  // namespace

void add_generalized_request(Context& context, RequestSet& requests) {
    const auto state = std::make_shared<GeneralizedState>();
    state->communicates = context.local_random.draw_one_in(2) && can_communicate_in_callbacks();
    Request& request = requests.add("generalized request", nullptr, StatusFields::all);
    request.format_result = [state] {
        if (state->has_worker) state->worker.join();
        return state->callbacks;
    };
    CALL(MPI_Grequest_start, query_request, free_request, cancel_request, state.get(), &request.handle);
    if (context.local_random.draw_one_in(4)) CALL(MPI_Cancel, &request.handle);
    state->has_worker =
        can_complete_request_from_thread && has_thread_multiple() && context.local_random.draw_one_in(2);
    if (state->has_worker) {
        state->worker = std::jthread([handle = request.handle] {
            std::this_thread::sleep_for(std::chrono::microseconds(300));
            MPI_Grequest_complete(handle);
        });
    } else {
        CALL(MPI_Grequest_complete, request.handle);
    }
}

void run_attribute_callbacks(Context& context) {
    Random& random = context.shared_random;
    int comm_keyval = MPI_KEYVAL_INVALID;
    int type_keyval = MPI_KEYVAL_INVALID;
    CALL(MPI_Comm_create_keyval, copy_comm_attribute,
         random.draw_one_in(3) ? synchronize_on_delete : delete_comm_attribute, &comm_keyval, nullptr);
    CALL(MPI_Type_create_keyval, MPI_TYPE_DUP_FN, delete_type_attribute, &type_keyval, nullptr);
    MPI_Datatype type = MPI_DATATYPE_NULL;
    CALL(MPI_Type_contiguous, 2, MPI_INT, &type);
    CALL(MPI_Type_commit, &type);
    CALL(MPI_Type_set_attr, type, type_keyval, nullptr);

    // Some ranks inherit the attribute, and the others set it afterwards.
    MPI_Comm parent = context.duplicate_communicator();
    MPI_Comm child = MPI_COMM_NULL;
    const bool inherits = context.local_random.draw_one_in(2);
    if (inherits) CALL(MPI_Comm_set_attr, parent, comm_keyval, &context);
    CALL(MPI_Comm_dup, parent, &child);
    if (!inherits) {
        for (const MPI_Comm comm : {parent, child}) CALL(MPI_Comm_set_attr, comm, comm_keyval, &context);
    }
    if (random.draw_one_in(2)) transfer_once(context, child, type);
    context.inject_delay();
    if (random.draw_one_in(3)) CALL(MPI_Comm_delete_attr, parent, comm_keyval);
    CALL(MPI_Type_free, &type);
    CALL(MPI_Comm_free, &child);
    CALL(MPI_Comm_free, &parent);
    CALL(MPI_Comm_free_keyval, &comm_keyval);
    CALL(MPI_Type_free_keyval, &type_keyval);
}

void run_error_handlers(Context& context) {
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Comm comm = context.duplicate_communicator();
    CALL(MPI_Comm_create_errhandler, handle_error, &handler);
    CALL(MPI_Comm_set_errhandler, comm, handler);
    CALL(MPI_Comm_call_errhandler, comm, MPI_ERR_OTHER);

    // A generalized request raises its errors on MPI_COMM_WORLD before MPI 4.0, and on MPI_COMM_SELF since.
    for (const MPI_Comm predefined : {MPI_COMM_WORLD, MPI_COMM_SELF})
        CALL(MPI_Comm_set_errhandler, predefined, handler);
    GeneralizedState state;
    state.query_result = context.local_random.choose({MPI_SUCCESS, MPI_ERR_IO});
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status{};
    CALL(MPI_Grequest_start, query_request, free_request, cancel_request, &state, &request);
    CALL(MPI_Grequest_complete, request);
    if (context.local_random.draw_one_in(2)) {
        CALL(MPI_Wait, &request, &status);
    } else {
        CALL(MPI_Waitall, 1, &request, &status);
    }
    if (request != MPI_REQUEST_NULL) CALL(MPI_Request_free, &request);
    record("generalized request with result", state.query_result, state.callbacks);
    for (const MPI_Comm predefined : {MPI_COMM_WORLD, MPI_COMM_SELF}) {
        CALL(MPI_Comm_set_errhandler, predefined, MPI_ERRORS_ARE_FATAL);
    }
    CALL(MPI_Errhandler_free, &handler);

    Context child = context.create_child(comm);
    run_messages(child);
    CALL(MPI_Comm_free, &comm);
}

}  // namespace differential
