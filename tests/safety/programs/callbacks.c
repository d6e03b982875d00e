// Legal programs whose callbacks call MPI, or wait for another thread that does. Each passes on plain MPI too.
#include <pthread.h>

#include "support.h"

static int call_count;

static void exchange(MPI_Datatype type, MPI_Comm comm) {
    int sent = 5, received = 0;
    MPI_Sendrecv(&sent, 1, type, 1 - rank, 0, &received, 1, type, 1 - rank, 0, comm, MPI_STATUS_IGNORE);
    CHECK(received == 5);
}

static int communicate_when_deleted(MPI_Comm comm, int key, void* value, void* state) {
    (void)key, (void)value, (void)state;
    if (comm == WORLD) return MPI_SUCCESS;
    exchange(MPI_FLOAT, comm);
    return ++call_count, MPI_Barrier(comm);
}

// Rank 0's attribute is older than the layer's own, and rank 1's is newer.
static void delete_callback_communicates(void) {
    int key;
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, communicate_when_deleted, &key, NULL);
    if (rank == 0) MPI_Comm_set_attr(WORLD, key, NULL);
    for (int has_pending_receive = 0; has_pending_receive < 2; ++has_pending_receive) {
        MPI_Comm comm;
        MPI_Request request = MPI_REQUEST_NULL;
        int value = 0;
        call_count = 0;
        MPI_Comm_dup(WORLD, &comm);
        if (rank == 1) MPI_Comm_set_attr(comm, key, NULL);
        exchange(MPI_INT, comm);
        if (has_pending_receive) {
            MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 1, comm, &request);
            MPI_Send(&rank, 1, MPI_INT, 1 - rank, 1, comm);
        }
        MPI_Comm_free(&comm);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(call_count == 1);
    }
    if (rank == 0) MPI_Comm_delete_attr(WORLD, key);
    MPI_Comm_free_keyval(&key);
}

static int refuse_once(MPI_Comm comm, int key, void* value, void* state) {
    return (void)comm, (void)key, (void)value, (void)state, ++call_count == 1 ? MPI_ERR_OTHER : MPI_SUCCESS;
}

static void delete_callback_fails(void) {
    int key;
    MPI_Comm comm;
    call_count = 0;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, refuse_once, &key, NULL);
    if (rank == 0) {
        MPI_Comm_set_attr(comm, key, NULL);
        CHECK(MPI_Comm_free(&comm) != MPI_SUCCESS);
    }
    exchange(MPI_INT, comm);
    MPI_Barrier(comm);
    CHECK(MPI_Comm_free(&comm) == MPI_SUCCESS);
    MPI_Comm_free_keyval(&key);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

static int count_type_deletion(MPI_Datatype type, int key, void* value, void* state) {
    return (void)type, (void)key, (void)value, (void)state, ++call_count, MPI_SUCCESS;
}

static void freed_receive_releases_its_datatype(void) {
    static int values[2];
    int key;
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, count_type_deletion, &key, NULL);
    for (int frees_early = 0; frees_early < 2; ++frees_early) {
        MPI_Datatype type;
        MPI_Request request;
        call_count = 0;
        MPI_Type_vector(2, 1, 1, MPI_INT, &type);
        MPI_Type_commit(&type);
        MPI_Type_set_attr(type, key, NULL);
        if (rank == 1) MPI_Irecv(values, 1, type, 0, 2, WORLD, &request), MPI_Request_free(&request);
        if (frees_early) MPI_Type_free(&type);
        MPI_Barrier(WORLD);
        if (rank == 0) MPI_Ssend(values, 2, MPI_INT, 1, 2, WORLD);
        MPI_Barrier(WORLD);
        if (!frees_early) MPI_Type_free(&type);
        CHECK(call_count == 1);
    }
    MPI_Type_free_keyval(&key);
}

static int set_empty_status(MPI_Status* status) {
    MPI_Status_set_elements(status, MPI_BYTE, 0);
    return MPI_Status_set_cancelled(status, 0);
}
static int query_and_count(void* state, MPI_Status* status) {
    return (void)state, ++call_count, set_empty_status(status);
}
static int cancel_nothing(void* state, int is_complete) { return (void)state, (void)is_complete, MPI_SUCCESS; }

// Its receive gets the handle that the same MPI_Waitall has just freed.
static int release_and_communicate(void* state) {
    float sent = 1, received = 0;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_FLOAT, MPI_ANY_SOURCE, 0, WORLD, &request);
    MPI_Send(&sent, 1, MPI_FLOAT, 1 - rank, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return (void)state, received == 1 ? MPI_SUCCESS : MPI_ERR_OTHER;
}

static void generalized_request_communicates(void) {
    int value = -1;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    call_count = 0;
    MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 0, WORLD, &requests[0]);
    MPI_Grequest_start(query_and_count, release_and_communicate, cancel_nothing, NULL, &requests[1]);
    MPI_Grequest_complete(requests[1]);
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, WORLD);
    PMPI_Barrier(WORLD);
    CHECK(MPI_Waitall(2, requests, statuses) == MPI_SUCCESS);
    CHECK(value == 1 - rank && statuses[0].MPI_SOURCE == 1 - rank);
#ifdef OPEN_MPI
    CHECK(call_count == 1);
#endif
}

static void count_error(MPI_Comm* comm, int* code, ...) { (void)comm, (void)code, ++call_count; }

static int release_with_errors(void* comm) {
    int flag;
    void* value;
    MPI_Comm_call_errhandler(*(MPI_Comm*)comm, MPI_ERR_OTHER);
    MPI_Comm_get_attr(*(MPI_Comm*)comm, MPI_KEYVAL_INVALID, &value, &flag);
    CHECK(call_count == 2);
    return MPI_SUCCESS;
}

static int query_nothing(void* state, MPI_Status* status) { return (void)state, set_empty_status(status); }

static void errors_inside_callback(void) {
    MPI_Comm comm;
    MPI_Errhandler handler;
    MPI_Request request;
    call_count = 0;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Grequest_start(query_nothing, release_with_errors, cancel_nothing, &comm, &request);
    MPI_Grequest_complete(request);
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS && call_count == 2);
    MPI_Errhandler_free(&handler);
    MPI_Comm_free(&comm);
}

static void* send_to_self(void* unused) {
    int sent = 1, received = 0;
    MPI_Sendrecv(&sent, 1, MPI_INT, 0, 0, &received, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    return unused;
}

// Hangs if the caller holds a lock that MPI calls need.
static int run_other_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, send_to_self, NULL);
    pthread_join(thread, NULL);
    return ++call_count, MPI_SUCCESS;
}

static int query_with_thread(void* state, MPI_Status* status) {
    return (void)state, run_other_thread(), set_empty_status(status);
}
static int release_with_thread(void* state) { return (void)state, run_other_thread(); }
static int cancel_with_thread(void* state, int is_complete) {
    return (void)state, (void)is_complete, run_other_thread();
}
static int copy_with_thread(MPI_Comm comm, int key, void* state, void* value, void* copy, int* keeps) {
    return (void)comm, (void)key, (void)state, (void)value, (void)copy, *keeps = 0, run_other_thread();
}
static int delete_with_thread(MPI_Datatype type, int key, void* value, void* state) {
    return (void)type, (void)key, (void)value, (void)state, run_other_thread();
}
static void handle_with_thread(MPI_Comm* comm, int* code, ...) { (void)comm, (void)code, run_other_thread(); }
static void add_with_thread(void* input, void* total, int* count, MPI_Datatype* type) {
    run_other_thread();
    for (int i = 0; i < *count; ++i) ((int*)total)[i] += ((int*)input)[i];
    (void)type;
}

static void thread_in_generalized_request(void) {
    int value, flag = 0;
    MPI_Request requests[2];
    MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 0, WORLD, &requests[0]);
    MPI_Grequest_start(query_with_thread, release_with_thread, cancel_with_thread, NULL, &requests[1]);
    MPI_Cancel(&requests[1]);
    MPI_Grequest_complete(requests[1]);
    MPI_Request_get_status(requests[1], &flag, MPI_STATUS_IGNORE);
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, WORLD);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    CHECK(call_count == 4);
}

static void thread_in_attribute_callbacks(void) {
    int key, values[2];
    MPI_Comm comm;
    MPI_Datatype type;
    MPI_Request request;
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, delete_with_thread, &key, NULL);
    MPI_Type_vector(2, 1, 1, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Type_set_attr(type, key, NULL);
    MPI_Irecv(values, 1, type, 1 - rank, 0, WORLD, &request);
    MPI_Type_free(&type);
    MPI_Send((int[]){1, 2}, 2, MPI_INT, 1 - rank, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Type_free_keyval(&key);

    MPI_Comm_create_keyval(copy_with_thread, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(WORLD, key, NULL);
    MPI_Comm_idup(WORLD, &comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_delete_attr(WORLD, key);
    MPI_Comm_free_keyval(&key);
    MPI_Comm_free(&comm);
    CHECK(call_count == 2);
}

static void thread_in_error_handler(void) {
    static int values[1 << 16];
    MPI_Comm comm;
    MPI_Errhandler handler;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_create_errhandler(handle_with_thread, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    CHECK(MPI_Bsend(values, LENGTH(values), MPI_INT, 1 - rank, 0, comm) != MPI_SUCCESS && call_count == 1);
    MPI_Errhandler_free(&handler);
    MPI_Comm_free(&comm);
}

// The reduction advances in a wait on its own request, in a receive, and in another collective.
static void thread_in_reduction(void) {
    MPI_Op operation;
    MPI_Comm other;
    MPI_Comm_dup(WORLD, &other);
    MPI_Op_create(add_with_thread, 1, &operation);
    for (int form = 0; form < 3; ++form) {
        int one = 1, sum = 0, token = 0;
        MPI_Request request;
        if (rank == 1) usleep(20000);
        MPI_Iallreduce(&one, &sum, 1, MPI_INT, operation, WORLD, &request);
        if (rank == 1) MPI_Wait(&request, MPI_STATUS_IGNORE), usleep(20000);
        if (form == 1 && rank == 0) MPI_Recv(&token, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
        if (form == 1 && rank == 1) MPI_Send(&token, 1, MPI_INT, 0, 0, WORLD);
        if (form == 2) MPI_Barrier(other);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(sum == 2);
    }
    MPI_Allreduce(MPI_IN_PLACE, &call_count, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(call_count >= 3);
    MPI_Op_free(&operation);
    MPI_Comm_free(&other);
}

int main(int argc, char** argv) {
    const Scenario all[] = {SCENARIO(delete_callback_communicates),
                            SCENARIO(delete_callback_fails),
                            SCENARIO(freed_receive_releases_its_datatype),
                            SCENARIO(generalized_request_communicates),
                            SCENARIO(errors_inside_callback),
                            SCENARIO(thread_in_generalized_request),
                            SCENARIO(thread_in_attribute_callbacks),
                            SCENARIO(thread_in_error_handler),
                            SCENARIO(thread_in_reduction)};
    CHECK(argc == 2);
    return run_scenarios(argv, all, LENGTH(all));
}
