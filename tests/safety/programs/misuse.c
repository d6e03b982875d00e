// Faults that one rank can see, and the legal calls that look like them.
#include <pthread.h>

#include "support.h"

#define REFUSED(error_class, call) CHECK(class_of(call) == (error_class))

static int data[4096], other[4096];

static void return_errors(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}

static MPI_Datatype vector(int count, int length, int stride) {
    MPI_Datatype type;
    MPI_Type_vector(count, length, stride, MPI_INT, &type);
    return committed(type);
}

static void pass(void* buffer, int count, MPI_Datatype type, int tag) {
    if (rank == 0) CHECK(MPI_Send(buffer, count, type, 1, tag, WORLD) == MPI_SUCCESS);
    if (rank == 1) CHECK(MPI_Recv(buffer, count, type, 0, tag, WORLD, MPI_STATUS_IGNORE) == MPI_SUCCESS);
}

static void bad_rank(void) {
    if (rank == 0) MPI_Send(data, 1, MPI_INT, size, 0, WORLD);  // the site
}

static void arguments(void) {
    MPI_Datatype astray, raw, freed = vector(2, 1, 2), stale = freed;
    MPI_Request request;
    return_errors();
    MPI_Type_contiguous(2, MPI_INT, &raw);
    for (int i = 0; i < 3; ++i) pass(data, 1, MPI_INT, 0);  // what is repeated takes a shorter way
    if (rank == 0) {
        REFUSED(MPI_ERR_BUFFER, MPI_Send(NULL, 1, MPI_INT, 1, 0, WORLD));
        REFUSED(MPI_ERR_BUFFER, MPI_Send(MPI_IN_PLACE, 1, MPI_INT, 1, 0, WORLD));
        REFUSED(MPI_ERR_COUNT, MPI_Irecv(data, -1, MPI_INT, 1, 0, WORLD, &request));
        REFUSED(MPI_ERR_TAG, MPI_Send(data, 1, MPI_INT, 1, -7, WORLD));
        REFUSED(MPI_ERR_COMM, MPI_Send(data, 1, MPI_INT, 1, 0, MPI_COMM_NULL));
        REFUSED(MPI_ERR_ARG, MPI_Isend(data, 1, MPI_INT, 1, 0, WORLD, NULL));
        REFUSED(MPI_ERR_TYPE, MPI_Send(data, 1, raw, 1, 0, WORLD));
        MPI_Type_create_hindexed_block(2, 1, (MPI_Aint[]){0, (MPI_Aint)&request}, MPI_INT, &astray);
        REFUSED(MPI_ERR_BUFFER, MPI_Send(other, 1, committed(astray), 1, 0, WORLD));
        MPI_Type_free(&astray);
        REFUSED(MPI_ERR_ARG, MPI_Type_vector(2, -1, 1, MPI_INT, &stale));
    }
    MPI_Type_free(&freed);
    // The layer knows a freed handle by the library's reusing it, which a sanitizer's allocator prevents.
    if (getenv("MPISAFE_TEST_SANITIZER_RUNTIME") != NULL) stale = MPI_DATATYPE_NULL;
    if (rank == 0) REFUSED(MPI_ERR_TYPE, MPI_Send(data, 1, stale, 1, 0, WORLD));
    REFUSED(MPI_ERR_ROOT, MPI_Bcast(data, 1, MPI_INT, size, WORLD));
    REFUSED(MPI_ERR_OP, MPI_Allreduce(data, other, 1, MPI_FLOAT, MPI_BAND, WORLD));
    REFUSED(MPI_ERR_BUFFER, MPI_Gather(data, 1, MPI_INT, NULL, 1, MPI_INT, 1, WORLD));
    MPI_Type_commit(&raw);
    pass(data, 1, raw, 0);
    MPI_Type_free(&raw);
}

static int handler_call_count;

static void count_handler_call(MPI_Comm* comm, int* code, ...) {
    (void)comm;
    (void)code;
    ++handler_call_count;
}

// Only for libraries whose handles are integers that they validate.
static void garbage_handles(void) {
    MPI_Datatype type = (MPI_Datatype)0x12345;
    MPI_Request requests[2] = {MPI_REQUEST_NULL, (MPI_Request)0x12345};
    MPI_Status statuses[2];
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(count_handler_call, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Errhandler_free(&handler);
    MPI_Type_free(&type);
    CHECK(handler_call_count == 1);

    return_errors();
    MPI_Irecv(data, 1, MPI_INT, 1 - rank, 0, WORLD, &requests[0]);
    REFUSED(MPI_ERR_REQUEST, MPI_Cancel(&requests[1]));
    REFUSED(MPI_ERR_REQUEST, MPI_Waitall(2, requests, statuses));
    MPI_Barrier(WORLD);
    MPI_Send(other, 1, MPI_INT, 1 - rank, 0, WORLD);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

static void library_refuses(void) {
    MPI_Group group;
    MPI_Comm_group(WORLD, &group);
    if (rank == 0) MPI_Group_incl(group, 1, &size, &group);
}

static void high_tag(void) {
    for (int i = 0; i < 3; ++i) pass(data, 1, MPI_INT, 40000 + i);
}

static int read_attribute(int (*get_attribute)(MPI_Comm, int, void*, int*), int keyval) {
    int *value = NULL, found = 0;
    get_attribute(WORLD, keyval, &value, &found);
    CHECK(found);
    return *value;
}

static void tag_bound_from_comm_get_attr(void) {
    pass(data, 1, MPI_INT, read_attribute(MPI_Comm_get_attr, MPI_TAG_UB));
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
static void tag_bound_from_attr_get(void) { pass(data, 1, MPI_INT, read_attribute(MPI_Attr_get, MPI_TAG_UB)); }
#pragma GCC diagnostic pop

static void other_attribute(void) {
    read_attribute(MPI_Comm_get_attr, MPI_IO);
    high_tag();
}

static void tag_bound_from_bcast(void) {
    int tag = rank == 0 ? read_attribute(MPI_Comm_get_attr, MPI_TAG_UB) : 0;
    MPI_Bcast(&tag, 1, MPI_INT, 0, WORLD);
    pass(data, 1, MPI_INT, tag);
}

static void tag_bound_from_ibcast(void) {
    int tag = rank == 0 ? read_attribute(MPI_Comm_get_attr, MPI_TAG_UB) : 0;
    MPI_Request request;
    MPI_Ibcast(&tag, 1, MPI_INT, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    pass(data, 1, MPI_INT, tag);
}

// Rank 1 shares a collective with rank 0 only before rank 0 reads MPI_TAG_UB.
static void tag_bound_on_sender(void) {
    MPI_Barrier(WORLD);
    if (rank == 0) read_attribute(MPI_Comm_get_attr, MPI_TAG_UB);
    MPI_Barrier(MPI_COMM_SELF);
    high_tag();
}

// Rank 0 reads the buffer of its pending receive in five kinds of call, twice each.
static void read_receive_buffer(int is_complete) {
    const int expected = is_complete || getenv("MPISAFE_STRICT") != NULL ? MPI_ERR_BUFFER : MPI_SUCCESS, value = 42;
    int* window_memory;
    MPI_Win window;
    MPI_Request receive = MPI_REQUEST_NULL, send = MPI_REQUEST_NULL, persistent;
    return_errors();
    // MPICH 4.0 miscomputes the base of a window that is not aligned to 16 bytes.
    MPI_Win_allocate(16, 1, MPI_INFO_NULL, WORLD, &window_memory, &window);
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    *window_memory = 0;
    data[0] = rank == 0 ? value : 0;
    MPI_Send_init(data, 1, MPI_INT, 1, 0, WORLD, &persistent);
    if (rank == 0) MPI_Irecv(data, 1, MPI_INT, 1, 1, WORLD, &receive);
    if (rank == 1 && is_complete) MPI_Send(&value, 1, MPI_INT, 0, 1, WORLD);
    flush_messages();
    MPI_Win_fence(0, window);
    for (int iteration = 0; iteration < 2; ++iteration) {
        if (rank == 0) {
            REFUSED(expected, MPI_Send(data, 1, MPI_INT, 1, 0, WORLD));
            REFUSED(expected, MPI_Isend(data, 1, MPI_INT, 1, 0, WORLD, &send));
            MPI_Wait(&send, MPI_STATUS_IGNORE);
            REFUSED(expected, MPI_Start(&persistent));
            MPI_Wait(&persistent, MPI_STATUS_IGNORE);
            REFUSED(expected, MPI_Put(data, 1, MPI_INT, 1, 0, 1, MPI_INT, window));
        }
        for (int i = 0; i < 3 && rank == 1 && expected == MPI_SUCCESS; ++i) {
            int received = 0;
            MPI_Recv(&received, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
            CHECK(received == value);
        }
        REFUSED(expected, MPI_Bcast(data, 1, MPI_INT, 0, WORLD));
        MPI_Win_fence(0, window);
    }
    if (rank == 1) CHECK(data[0] == (expected == MPI_SUCCESS ? value : 0) && *window_memory == data[0]);
    if (rank == 1 && !is_complete) MPI_Send(&value, 1, MPI_INT, 0, 1, WORLD);
    CHECK(MPI_Wait(&receive, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    MPI_Request_free(&persistent);
    MPI_Win_free(&window);
}

static void read_incomplete_receive(void) { read_receive_buffer(0); }

static void read_complete_receive(void) { read_receive_buffer(1); }

static void overlaps(void) {
    MPI_Datatype column = vector(8, 1, 8), folded = vector(2, 2, 1);
    MPI_Request pending[2], persistent;
    return_errors();
    for (int i = 0; i < 3; ++i) pass(data, 1, MPI_INT, 0);
    if (rank == 0) {
        MPI_Irecv(data, 1, column, 1, 1, WORLD, &pending[0]);
        CHECK(MPI_Send(data + 8, 1, MPI_INT, 1, 0, WORLD) == MPI_SUCCESS);  // a warning
        REFUSED(MPI_ERR_BUFFER, MPI_Irecv(data + 16, 1, column, 1, 1, WORLD, &pending[1]));
        CHECK(MPI_Recv_init(data + 50, 8, MPI_INT, 1, 1, WORLD, &persistent) == MPI_SUCCESS);
        REFUSED(MPI_ERR_BUFFER, MPI_Start(&persistent));
        MPI_Request_free(&persistent);
        REFUSED(MPI_ERR_BUFFER, MPI_Recv(other, 1, folded, 1, 1, WORLD, MPI_STATUS_IGNORE));
        REFUSED(MPI_ERR_BUFFER,
                MPI_Sendrecv(other, 4, MPI_INT, 1, 0, other + 3, 4, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE));
    }
    if (rank == 1) MPI_Recv(other, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    REFUSED(MPI_ERR_BUFFER, MPI_Bcast(data + 56, 1, MPI_INT, 1, WORLD));
    REFUSED(MPI_ERR_BUFFER, MPI_Allgather(other + rank, 1, MPI_INT, other, 1, MPI_INT, WORLD));
    // The same arrays, with other contents.
    int counts[] = {2, 2}, offsets[] = {0, 2};
    for (int i = 0; i < 3; ++i) {
        offsets[1] = i < 2 ? 2 : 1;
        REFUSED(i < 2 ? MPI_SUCCESS : MPI_ERR_BUFFER,
                MPI_Gatherv(other, 2, MPI_INT, other + 8, counts, offsets, MPI_INT, 0, WORLD));
    }
    if (rank == 1) MPI_Send(data, 8, MPI_INT, 0, 1, WORLD);
    if (rank == 0) MPI_Wait(&pending[0], MPI_STATUS_IGNORE);
    pass(data, 1, MPI_INT, 0);
    MPI_Type_free(&column);
    MPI_Type_free(&folded);
}

static void many_columns(void) {
    enum { COLUMNS = 100000 };
    static int matrix[3][COLUMNS];
    static MPI_Request requests[COLUMNS];
    MPI_Datatype column = vector(3, 1, COLUMNS);
    return_errors();
    for (int i = 0; i < COLUMNS && rank == 0; ++i)
        CHECK(MPI_Irecv(&matrix[0][i], 1, column, 1, 0, WORLD, &requests[i]) == MPI_SUCCESS);
    pass(&matrix[2][77777], 1, MPI_INT, 0);
    meet(WORLD);
    for (int i = 0; i < COLUMNS && rank == 1; ++i) MPI_Send(data, 3, MPI_INT, 0, 0, WORLD);
    if (rank == 0) MPI_Waitall(COLUMNS, requests, MPI_STATUSES_IGNORE);
    MPI_Type_free(&column);
}

static void look_alikes(void) {
    const int sizes[] = {16, 16, 16}, face[] = {14, 14, 1}, peer = 1 - rank;
    MPI_Datatype planes[4], reused, folded = vector(2, 2, 1);
    MPI_Request requests[4];
    for (int i = 0; i < 4; ++i) {
        MPI_Type_create_subarray(3, sizes, face, (int[]){1, 1, i}, MPI_ORDER_C, MPI_INT, &planes[i]);
        MPI_Type_commit(&planes[i]);
    }
    for (int i = 0; i < 2; ++i) MPI_Irecv(data, 1, planes[2 * i], peer, i, WORLD, &requests[i]);
    for (int i = 0; i < 2; ++i) MPI_Isend(data, 1, planes[2 * i + 1], peer, i, WORLD, &requests[2 + i]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    MPI_Sendrecv(data, 1, folded, peer, 0, other, 4, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(data, 4, MPI_INT, MPI_PROC_NULL, 0, data, 4, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Allreduce(data, data, 0, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce(data, rank == 0 ? other : data, 4, MPI_INT, MPI_SUM, 0, WORLD);
    pass(NULL, 0, MPI_INT, 32767);

    // A receive that is known to have finished no longer owns its buffer.
    MPI_Irecv(data, 1, MPI_INT, peer, 0, WORLD, &requests[0]);
    MPI_Send(other, 1, MPI_INT, peer, 0, WORLD);
    for (int done = 0; !done; sched_yield()) MPI_Request_get_status(requests[0], &done, MPI_STATUS_IGNORE);
    pass(data, 1, MPI_INT, 1);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);

    // Made and committed unseen, as from Fortran, and likely to get a handle that was just freed.
    for (int i = 0; i < 4; ++i) MPI_Type_free(&planes[i]);
    MPI_Type_free(&folded);
    PMPI_Type_contiguous(2, MPI_INT, &reused);
    PMPI_Type_commit(&reused);
    pass(data, 1, reused, 0);
    MPI_Type_free(&reused);
}

#ifdef OWN_WAIT
int MPI_Wait(MPI_Request* request, MPI_Status* status) { return PMPI_Wait(request, status); }
#endif

static void reuse_after_wait(void) {
    MPI_Request request;
    MPI_Irecv(data, 1, MPI_INT, 1 - rank, 0, WORLD, &request);
    MPI_Send(other, 1, MPI_INT, 1 - rank, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Bcast(data, 1, MPI_INT, 0, WORLD);
    exit(finish());
}

static void changed_in_flight(void) {
    MPI_Request request;
    if (rank == 1) MPI_Recv(data, 4, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank != 0) return;
    MPI_Isend(data, 4, MPI_INT, 1, 0, WORLD, &request);
    ++data[3];
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void leaks(void) {
    MPI_Comm copy;
    MPI_Request request;
    MPI_Group world, part;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &rank, &part);
    MPI_Group_free(&world);
    if (rank == 0) {
        MPI_Comm_free(&copy);
        MPI_Group_free(&part);
        MPI_Isend(data, 1, MPI_INT, 1, 4, WORLD, &request);
        for (int i = 0; i < 3; ++i) vector(2, 1, 2);
        for (int i = 0; i < 2; ++i) MPI_Send(data, 1, MPI_INT, 1, 5, WORLD);
    } else {
        MPI_Recv(data, 1, MPI_INT, 0, 4, WORLD, MPI_STATUS_IGNORE);
        MPI_Ibcast(data, 1, MPI_INT, 0, MPI_COMM_SELF, &request);
        MPI_Recv_init(other, 1, MPI_INT, 0, 6, WORLD, &request);
    }
}

static void same_leak(void) { vector(2, 1, 2); }

static void* call_mpi(void* code) {
    *(int*)code = MPI_Barrier(MPI_COMM_SELF);
    return NULL;
}

static void other_thread(void) {
    pthread_t thread;
    int code = MPI_SUCCESS;
    return_errors();
    pthread_create(&thread, NULL, call_mpi, &code);
    pthread_join(thread, NULL);
    CHECK((code == MPI_SUCCESS) == (getenv("THREADS") != NULL));
}

static void iprobe_arguments(void) {
    int flag = 0;
    MPI_Status status;
    return_errors();
    if (rank == 1) MPI_Send(data, 1, MPI_INT, 0, 7, WORLD);
    if (rank != 0) return;
    while (!flag) CHECK(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &flag, &status) == MPI_SUCCESS);
    CHECK(status.MPI_SOURCE == 1 && status.MPI_TAG == 7);
    MPI_Recv(data, 1, MPI_INT, 1, 7, WORLD, MPI_STATUS_IGNORE);
    CHECK(MPI_Iprobe(1, 7, WORLD, &flag, MPI_STATUS_IGNORE) == MPI_SUCCESS && !flag);
    CHECK(MPI_Iprobe(MPI_PROC_NULL, 7, WORLD, &flag, MPI_STATUS_IGNORE) == MPI_SUCCESS && flag);
    REFUSED(MPI_ERR_RANK, MPI_Iprobe(size, 7, WORLD, &flag, &status));
    REFUSED(MPI_ERR_TAG, MPI_Iprobe(1, -7, WORLD, &flag, &status));
    REFUSED(MPI_ERR_COMM, MPI_Iprobe(1, 7, MPI_COMM_NULL, &flag, &status));
}

#if MPI_VERSION >= 4
static void keep_values(void* input, void* output, MPI_Count* count, MPI_Datatype* type) {
    (void)input, (void)output, (void)count, (void)type;
}
#endif

static void large_count_op_leak(void) {
#if MPI_VERSION >= 4
    MPI_Op freed, leaked;
    MPI_Op_create_c(keep_values, 1, &freed);
    if (rank == 0) MPI_Op_create_c(keep_values, 1, &leaked);
    MPI_Op_free(&freed);
#else
    puts("no large counts");
#endif
}

static void too_late(void) {
    MPI_Finalize();
    MPI_Barrier(WORLD);
}

static void never_finalized(void) { exit(0); }

int main(int argc, char** argv) {
    const Scenario all[] = {SCENARIO(bad_rank),
                            SCENARIO(arguments),
                            SCENARIO(garbage_handles),
                            SCENARIO(library_refuses),
                            SCENARIO(high_tag),
                            SCENARIO(overlaps),
                            SCENARIO(many_columns),
                            SCENARIO(look_alikes),
                            SCENARIO(reuse_after_wait),
                            SCENARIO(changed_in_flight),
                            SCENARIO(leaks),
                            SCENARIO(same_leak),
                            SCENARIO(other_thread),
                            SCENARIO(iprobe_arguments),
                            SCENARIO(large_count_op_leak),
                            SCENARIO(too_late),
                            SCENARIO(never_finalized),
                            SCENARIO(tag_bound_from_comm_get_attr),
                            SCENARIO(tag_bound_from_attr_get),
                            SCENARIO(tag_bound_from_bcast),
                            SCENARIO(tag_bound_from_ibcast),
                            SCENARIO(tag_bound_on_sender),
                            SCENARIO(other_attribute),
                            SCENARIO(read_incomplete_receive),
                            SCENARIO(read_complete_receive)};
    CHECK(argc == 2);
    if (strcmp(argv[1], "too_early") == 0) MPI_Comm_rank(WORLD, &rank);
    return run_scenarios(argv, all, LENGTH(all));
}
