// Legal programs for two ranks, which must not be able to tell that the layer is there.
#include <malloc.h>

#include "support.h"

enum { MANY = 100000 };
static int data[MANY];
static MPI_Request requests[MANY];

// Types of one size, so that a message paired with another's signature is a false alarm.
static MPI_Datatype type_for(int i) { return i % 3 == 0 ? MPI_INT : i % 3 == 1 ? MPI_FLOAT : MPI_UNSIGNED; }

static void pass(MPI_Datatype type, int tag, MPI_Comm comm) {
    CHECK(MPI_Sendrecv(data, 1, type, 1 - rank, tag, data + 1000, 1, type, 1 - rank, tag, comm, MPI_STATUS_IGNORE) ==
          0);
}

static void part_of_a_struct(void) {
    const int largest_tag = 32767;
    int elements;
    struct {
        float value;
        int index;
    } pairs[2] = {{rank, 7}, {8, 9}};
    MPI_Status statuses[2];
    if (rank == 0) return (void)MPI_Send(pairs, 1, MPI_FLOAT, 1, largest_tag, WORLD);
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &statuses[0]);
    MPI_Recv(pairs, 2, MPI_FLOAT_INT, 0, MPI_ANY_TAG, WORLD, &statuses[1]);
    for (MPI_Status* status = statuses; status < statuses + 2; ++status) {
        MPI_Get_elements(status, MPI_FLOAT, &elements);
        CHECK(elements == 1 && count_of(status, MPI_FLOAT_INT) == MPI_UNDEFINED && status->MPI_TAG == largest_tag);
    }
    CHECK(pairs[0].value == 0 && pairs[0].index == 7 && pairs[1].value == 8);
}

static void bottom_and_packed(void) {
    MPI_Aint address;
    MPI_Datatype type;
    MPI_Get_address(data, &address);
    MPI_Type_create_hindexed_block(1, 2, &address, MPI_INT, &type);
    MPI_Type_commit(&type);
    int packed[2];
    data[1] = 40 + rank;
    MPI_Sendrecv(MPI_BOTTOM, 1, type, 1 - rank, 0, packed, 8, MPI_PACKED, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    data[1] = 0;
    MPI_Sendrecv(packed, 8, MPI_PACKED, 1 - rank, 0, MPI_BOTTOM, 1, type, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK(data[1] == 40 + rank);
    MPI_Type_free(&type);
}

static void exact_buffer_and_objects_freed_in_use(void) {
    MPI_Comm comm;
    MPI_Datatype type;
    int bytes;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Type_contiguous(MANY, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Pack_size(1, type, comm, &bytes);
    void* buffer = malloc(bytes += MPI_BSEND_OVERHEAD);
    MPI_Buffer_attach(buffer, bytes);
    data[MANY - 1] = rank + 5;
    (rank == 0 ? MPI_Ibsend(data, 1, type, 1, 0, comm, requests) : MPI_Irecv(data, 1, type, 0, 0, comm, requests));
    MPI_Type_free(&type);
    MPI_Comm_free(&comm);
    MPI_Buffer_detach(&buffer, &bytes);  // needs the receive to progress while its rank is in the barrier
    MPI_Barrier(WORLD);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    CHECK(data[MANY - 1] == 5);
    free(buffer);
}

static void backlog_of_changing_types(void) {
    enum { COUNT = 2000 };
    for (int i = 0; rank == 0 && i < COUNT; ++i) MPI_Isend(data, 1, type_for(i), 1, 0, WORLD, &requests[i]);
    meet(WORLD);
    for (int i = 0; rank == 1 && i < COUNT; ++i) MPI_Recv(data, 1, type_for(i), 0, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank == 0) MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
}

static void completed_in_reverse(void) {
    for (int i = 0; rank == 1 && i < MANY; ++i) {
        MPI_Irecv(&data[i], 1, type_for(i / 1000), 0, i % 2 ? MPI_ANY_TAG : 0, WORLD, &requests[i]);
    }
    meet(WORLD);
    for (int i = 0; rank == 0 && i < MANY; ++i) MPI_Send(&i, 1, type_for(i / 1000), 1, 0, WORLD);
    for (int i = MANY - 1; rank == 1 && i >= 0; --i) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        CHECK(data[i] == i);
    }
}

static void failed_send(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; i < 6; ++i) {
#ifdef OPEN_MPI  // where a buffered send without a buffer holds up all later ones
        MPI_Datatype uncommitted;
        MPI_Type_contiguous(2, type_for(i), &uncommitted);
        CHECK(MPI_Send(data, 0, uncommitted, 1 - rank, 0, WORLD) != MPI_SUCCESS);
        MPI_Type_free(&uncommitted);
#else
        CHECK(MPI_Bsend(data, MANY, type_for(i), 1 - rank, 0, WORLD) != MPI_SUCCESS);
#endif
        pass(MPI_INT, 0, WORLD);
    }
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

static void wildcard_behind_a_sleeping_sender(void) {
    int own = 0;
    if (rank == 1) MPI_Irecv(data, MANY, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, requests);
    if (rank == 0) MPI_Isend(data, MANY, MPI_INT, 1, 0, WORLD, requests);
    if (rank == 0) MPI_Send(&own, 1, MPI_FLOAT, 1, 0, WORLD);
    if (rank == 1) MPI_Recv(&own, 1, MPI_FLOAT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    (rank == 0 ? sleep_until_woken : wake)();
    MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static int pass_when_deleted(MPI_Comm comm, int key, void* value, void* state) {
    (void)comm, (void)key, (void)value, (void)state;
    pass(MPI_FLOAT, 0, WORLD);
    return MPI_SUCCESS;
}

static void messages_inside_finalize(void) {
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, pass_when_deleted, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

static int count_copy(MPI_Comm comm, int key, void* copies, void* value, void* copy, int* keep) {
    (void)comm, (void)key, (void)value, (void)copy;
    return ++*(int*)copies, *keep = 0;
}

// MPICH has about 2,000 communicators.
static void many_communicators(void) {
    static MPI_Comm comms[1100];
    int key, copies = 0;
    MPI_Comm_create_keyval(count_copy, MPI_COMM_NULL_DELETE_FN, &key, &copies);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    for (int i = 0; i < LENGTH(comms); ++i) MPI_Comm_dup(MPI_COMM_SELF, &comms[i]);
    for (int i = 0; i < LENGTH(comms); ++i) MPI_Comm_free(&comms[i]);
    MPI_Comm_delete_attr(MPI_COMM_SELF, key);
    CHECK(copies == LENGTH(comms));
}

static int query(void* state, MPI_Status* status) {
    MPI_Status_set_elements(status, MPI_BYTE, 3);
    return (void)state, MPI_Status_set_cancelled(status, 0);
}
static int release(void* releases) { return ++*(int*)releases, MPI_SUCCESS; }
static int cancel(void* state, int complete) { return (void)state, (void)complete, MPI_SUCCESS; }

static void other_kinds_of_request(void) {
    MPI_Status statuses[4];
    int count = 3, releases = 0;
    MPI_Grequest_start(query, release, cancel, &releases, &requests[0]);
    MPI_Grequest_complete(requests[0]);
    MPI_Irecv(data, 1, MPI_INT, 1 - rank, 0, WORLD, &requests[1]);
    MPI_Isend(&rank, 1, MPI_INT, 1 - rank, 0, WORLD, &requests[2]);
#if MPI_VERSION >= 4
    data[1] = rank + 5;
    if (rank == 0) MPI_Psend_init(data + 1, 1, 1, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &requests[3]);
    if (rank == 1) MPI_Precv_init(data + 1, 1, 1, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &requests[3]);
    MPI_Start(&requests[count++]);
    if (rank == 0) MPI_Pready(0, requests[3]);
#endif
    MPI_Waitall(count, requests, statuses);
    CHECK(releases == 1 && count_of(statuses, MPI_BYTE) == 3 && data[0] == 1 - rank && (count == 3 || data[1] == 5));
    if (count == 4) MPI_Request_free(&requests[3]);
}

static int query_cancelled(void* state, MPI_Status* status) { return (void)state, MPI_Status_set_cancelled(status, 1); }

static void cancelled_generalized_request(void) {
    int releases = 0;
    MPI_Grequest_start(query_cancelled, release, cancel, &releases, &requests[0]);
    MPI_Cancel(&requests[0]);
    MPI_Grequest_complete(requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    pass(MPI_INT, 0, WORLD);
}

static void freed_receive_then_disconnect(void) {
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Irecv(data, 1, MPI_INT, 1 - rank, 0, comm, &requests[0]);
    MPI_Request_free(&requests[0]);
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, comm);
    MPI_Comm_disconnect(&comm);
    CHECK(data[0] == 1 - rank);
}

static void memory_stays_flat(void) {
    size_t warm = 0;
    for (int i = 0; i < 12000; ++i) {
        if (i == 2000) warm = mallinfo2().uordblks;
        MPI_Comm comm = WORLD;
        MPI_Datatype type;
        if (i % 50 == 0) MPI_Comm_dup(WORLD, &comm);
        MPI_Type_create_struct(2, (int[]){1 + i % 30, 1 + i / 30}, (MPI_Aint[]){0, 120},
                               (MPI_Datatype[]){MPI_INT, MPI_CHAR}, &type);
        MPI_Type_commit(&type);
        pass(type, i, comm);
        MPI_Type_free(&type);
        if (comm != WORLD) MPI_Comm_free(&comm);
    }
#ifdef MPICH
    warm += 10000 * 80;  // MPICH 4.0 itself leaks a UCX handle for each datatype, depending on its address
#endif
    CHECK(mallinfo2().uordblks < warm + 300000);  // 30 bytes for each message
}

static int count_deletion(MPI_Comm comm, int key, void* deletions, void* state) {
    return (void)comm, (void)key, (void)state, ++*(int*)deletions, MPI_SUCCESS;
}

// Some libraries run the callbacks only once the last request has gone.
static void callbacks_of_a_communicator_freed_early(void) {
    int key, deletions = 0, value = 0;
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, count_deletion, &key, NULL);
    MPI_Comm_set_attr(comm, key, &deletions);
    if (rank == 1) MPI_Irecv(&value, 1, MPI_INT, 0, 0, comm, &request);
    if (rank == 0) MPI_Send(&value, 1, MPI_INT, 1, 0, comm);
    MPI_Comm_free(&comm);
    if (rank == 1) MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(deletions == 1);
}

int main(int argc, char** argv) {
    const Scenario all[] = {SCENARIO(callbacks_of_a_communicator_freed_early),
                            SCENARIO(memory_stays_flat),
                            SCENARIO(part_of_a_struct),
                            SCENARIO(bottom_and_packed),
                            SCENARIO(exact_buffer_and_objects_freed_in_use),
                            SCENARIO(backlog_of_changing_types),
                            SCENARIO(completed_in_reverse),
                            SCENARIO(failed_send),
                            SCENARIO(cancelled_generalized_request),
                            SCENARIO(freed_receive_then_disconnect),
                            SCENARIO(many_communicators),
                            SCENARIO(other_kinds_of_request),
                            SCENARIO(wildcard_behind_a_sleeping_sender),
                            SCENARIO(messages_inside_finalize)};
    CHECK(argc <= 2);
    return run_scenarios(argv, all, LENGTH(all));
}
