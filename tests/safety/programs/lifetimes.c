// Legal programs that free objects early, mix kinds of request, or use sessions.
#include <pthread.h>

#include "support.h"

static struct {
    MPI_Comm comm;
    MPI_Datatype type;
    MPI_Op operation;
} shared;

static void* free_shared_objects(void* unused) {
    MPI_Comm comm = shared.comm;
    MPI_Datatype type = shared.type, reuse;
    MPI_Op operation = shared.operation;
    usleep(150000);  // the main thread is in its call by then
    MPI_Type_free(&type);
    MPI_Op_free(&operation);
    MPI_Comm_free(&comm);
    MPI_Type_contiguous(7, MPI_CHAR, &reuse);
    MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
    MPI_Type_free(&reuse);
    return unused;
}

static void add(void* input, void* total, int* count, MPI_Datatype* type) {
    for (int i = 0; i < 2 * *count; ++i) ((int*)total)[i] += ((int*)input)[i];
    (void)type;
}

// Rank 1 joins each call only after a second thread of rank 0 has freed its objects.
static void freed_during_blocking_call(void) {
    enum { RECEIVE, PROBE, SENDRECV, ALLREDUCE, FORM_COUNT };
    for (int form = 0; form < FORM_COUNT; ++form) {
        int own[2] = {1, 2}, result[2] = {0, 0};
        pthread_t thread;
        MPI_Message message;
        MPI_Comm_dup(WORLD, &shared.comm);
        MPI_Type_vector(2, 1, 1, MPI_INT, &shared.type);
        MPI_Type_commit(&shared.type);
        MPI_Op_create(add, 1, &shared.operation);
        if (rank == 0) pthread_create(&thread, NULL, free_shared_objects, NULL);
        if (rank == 1) MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        if (form == ALLREDUCE) {
            MPI_Allreduce(own, result, 1, shared.type, shared.operation, shared.comm);
        } else if (form == SENDRECV) {
            MPI_Sendrecv(own, 1, shared.type, 1 - rank, 0, result, 1, shared.type, 1 - rank, 0, shared.comm,
                         MPI_STATUS_IGNORE);
        } else if (rank == 1) {
            MPI_Send(own, 1, shared.type, 0, 0, shared.comm);
        } else if (form == RECEIVE) {
            MPI_Recv(result, 1, shared.type, 1, 0, shared.comm, MPI_STATUS_IGNORE);
        } else {
            MPI_Mprobe(1, 0, shared.comm, &message, MPI_STATUS_IGNORE);
            MPI_Mrecv(result, 2, MPI_INT, &message, MPI_STATUS_IGNORE);
        }
        if (rank == 0) {
            pthread_join(thread, NULL);
            CHECK(result[1] == (form == ALLREDUCE ? 4 : 2));
        } else {
            MPI_Type_free(&shared.type);
            MPI_Op_free(&shared.operation);
            MPI_Comm_free(&shared.comm);
        }
    }
}

static void* repeat_barrier(void* comm) {
    for (int i = 0; i < 3000; ++i) meet(*(MPI_Comm*)comm);
    return NULL;
}

static void datatype_freed_beside_another_thread(void) {
    MPI_Comm other;
    pthread_t thread;
    MPI_Comm_dup(WORLD, &other);
    pthread_create(&thread, NULL, repeat_barrier, &other);
    for (int i = 0; i < 3000; ++i) {
        int received[3] = {0}, sent[2] = {0, i};
        MPI_Datatype type;
        MPI_Request request;
        MPI_Type_vector(2, 1, 2, MPI_INT, &type);
        MPI_Type_commit(&type);
        MPI_Irecv(received, 1, type, 1 - rank, 0, WORLD, &request);
        MPI_Type_free(&type);
        MPI_Send(sent, 2, MPI_INT, 1 - rank, 0, WORLD);
        for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;) sched_yield();
        CHECK(received[2] == i);
    }
    pthread_join(thread, NULL);
    MPI_Comm_free(&other);
}

// Rank 1 sends only once the collective write is complete, which needs rank 0 to advance its file request.
static void file_request_behind_receives(void) {
    enum { RECEIVE_COUNT = 40, INT_COUNT = 64 };
    int data[INT_COUNT] = {0}, tokens[RECEIVE_COUNT];
    MPI_Request requests[RECEIVE_COUNT + 1];
    MPI_Status statuses[RECEIVE_COUNT + 1];
    MPI_File file;
    MPI_Datatype spaced;
    CHECK(MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file) == MPI_SUCCESS);
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    MPI_File_set_view(file, rank * (MPI_Offset)sizeof(int), MPI_INT, spaced, "native", MPI_INFO_NULL);
    for (int i = 0; i < RECEIVE_COUNT; ++i) {
        requests[i] = MPI_REQUEST_NULL;
        if (rank == 0) MPI_Irecv(&tokens[i], 1, MPI_INT, 1, 0, WORLD, &requests[i]);
    }
    MPI_File_iwrite_all(file, data, INT_COUNT, MPI_INT, &requests[RECEIVE_COUNT]);
    MPI_Waitall(LENGTH(requests), requests, statuses);
    CHECK(requests[RECEIVE_COUNT] == MPI_REQUEST_NULL);
#ifdef MPICH
    CHECK(count_of(&statuses[RECEIVE_COUNT], MPI_INT) == INT_COUNT);
#endif
    for (int i = 0; i < RECEIVE_COUNT && rank == 1; ++i) MPI_Send(&i, 1, MPI_INT, 0, 0, WORLD);
    MPI_Type_free(&spaced);
    MPI_File_close(&file);
}

// Rank 0 starts MPI_Comm_idup before each constructor, and rank 1 after it.
static void idup_beside_constructors(void) {
    MPI_Comm other, copy, made;
    MPI_Group group;
    MPI_Comm_dup(WORLD, &other);
    MPI_Comm_group(other, &group);
    for (int form = 0; form < 3; ++form) {
        MPI_Request request;
        MPI_Barrier(WORLD);
        if (rank == 0) MPI_Comm_idup(WORLD, &copy, &request);
        if (rank == 1) usleep(50000);
        if (form == 0) MPI_Comm_dup(other, &made);
        if (form == 1) MPI_Comm_create(other, group, &made);
        if (form == 2) MPI_Comm_create_group(other, group, 3, &made);
        if (rank == 1) MPI_Comm_idup(WORLD, &copy, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Barrier(made);
        MPI_Barrier(copy);
        MPI_Comm_free(&made);
        MPI_Comm_free(&copy);
    }
    MPI_Group_free(&group);
    MPI_Comm_free(&other);
}

#ifdef MPI_SESSION_NULL
static void* send_later(void* comm) {
    usleep(1500000);  // a deadlock would be reported by then
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, *(MPI_Comm*)comm);
    return NULL;
}

static void threaded_session(void) {
    int value = -1;
    pthread_t thread;
    MPI_Info info;
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "MPI_THREAD_MULTIPLE");
    MPI_Info_set(info, "strict_finalize", "1");
    MPI_Session_init(info, MPI_ERRORS_RETURN, &session);
    MPI_Info_free(&info);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    MPI_Barrier(comm);
    pthread_create(&thread, NULL, send_later, &comm);
    MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, comm, MPI_STATUS_IGNORE);
    pthread_join(thread, NULL);
    CHECK(value == 1 - rank);
    MPI_Comm_free(&comm);
    CHECK(MPI_Session_finalize(&session) == MPI_SUCCESS);
}
#endif

#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
// What a status call shows to be complete may be used before the wait.
static void status_calls(void) {
    static char payload[1 << 20];
    int token = 0, value = -1, flag = 0, index = 0;
    MPI_Comm comm;
    MPI_Request request;
    MPI_Status status;
    MPI_Comm_idup(WORLD, &comm, &request);
    while (rank == 0 && !flag) MPI_Request_get_status_all(1, &request, &flag, &status);
    if (rank == 1) MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    if (rank == 0) {
        memset(payload, 1, sizeof payload);
        MPI_Isendrecv(payload, sizeof payload, MPI_CHAR, 1, 0, &token, 1, MPI_INT, 1, 0, comm, &request);
        for (int count = 0; count == 0;) MPI_Request_get_status_some(1, &request, &count, &index, &status);
        memset(payload, 2, sizeof payload);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        MPI_Send(&token, 1, MPI_INT, 0, 0, comm);
        usleep(100000);
        MPI_Recv(payload, sizeof payload, MPI_CHAR, 0, 0, comm, MPI_STATUS_IGNORE);
        CHECK(payload[sizeof payload - 1] == 1);
    }

    MPI_Recv_init(&value, 1, MPI_INT, MPI_ANY_SOURCE, 1, comm, &request);
    for (int i = 0; i < 2; ++i) {
        MPI_Start(&request);
        MPI_Send(&i, 1, MPI_INT, 1 - rank, 1, comm);
        for (flag = 0; !flag;) MPI_Request_get_status_any(1, &request, &index, &flag, &status);
        CHECK(value == i && status.MPI_SOURCE == 1 - rank);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
    MPI_Comm_free(&comm);
}
#endif

// Each of these the library diagnoses.
static void invalid_handles(void) {
    int value = 0, flag = 0;
    MPI_Comm comm;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    memset(requests, 0, sizeof requests);
    MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 0, WORLD, &requests[0]);
    CHECK(MPI_Startall(1, &requests[1]) != MPI_SUCCESS);
#if !defined(OPEN_MPI) || OMPI_MAJOR_VERSION < 5  // Open MPI 5 crashes in these itself
    CHECK(MPI_Waitall(2, requests, statuses) != MPI_SUCCESS);
    CHECK(MPI_Waitany(2, requests, &flag, statuses) != MPI_SUCCESS);
    CHECK(MPI_Testall(2, requests, &flag, statuses) != MPI_SUCCESS);
#endif
    CHECK(MPI_Request_get_status(requests[1], &flag, statuses) != MPI_SUCCESS);
    CHECK(MPI_Cancel(&requests[1]) != MPI_SUCCESS);
    CHECK(MPI_Request_free(&requests[1]) != MPI_SUCCESS);
    memset(&comm, 0, sizeof comm);
    CHECK(MPI_Comm_free(&comm) != MPI_SUCCESS);
    MPI_Barrier(WORLD);
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, WORLD);
    CHECK(MPI_Wait(&requests[0], MPI_STATUS_IGNORE) == MPI_SUCCESS && value == 1 - rank);
}

int main(int argc, char** argv) {
    const Scenario all[] = {
#ifdef MPI_SESSION_NULL
        SCENARIO(threaded_session),
#endif
#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
        SCENARIO(status_calls),
#endif
        SCENARIO(freed_during_blocking_call),
        SCENARIO(datatype_freed_beside_another_thread),
        SCENARIO(file_request_behind_receives),
        SCENARIO(idup_beside_constructors),
        SCENARIO(invalid_handles)
    };
    CHECK(argc == 2);
    return run_scenarios(argv, all, LENGTH(all));
}
