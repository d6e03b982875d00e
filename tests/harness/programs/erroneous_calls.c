// Two ranks make each erroneous call that the arguments name. Plain MPI lets all of them pass, and rank 1 prints what
// it got.
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

static int rank;
static int data[4];

static void mistyped_message(void) {
    for (int round = 0; round < 100; ++round) {
        if (rank == 0) MPI_Send(data, 4, MPI_INT, 1, 0, WORLD);
        if (rank == 1) MPI_Recv(data, 4, MPI_FLOAT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
}

static void mistyped_request(void) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0) MPI_Isend(data, 4, MPI_INT, 1, 0, WORLD, &request);
    if (rank == 1) MPI_Irecv(data, 4, MPI_FLOAT, 0, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void share_floats(void) { MPI_Bcast(data, 4, MPI_FLOAT, 0, WORLD); }

static void mistyped_broadcast(void) {
    for (int round = 0; round < 3; ++round) {
        data[0] += rank == 0;
        rank == 0 ? (void)MPI_Bcast(data, 4, MPI_INT, 0, WORLD) : share_floats();
    }
}

static void mistyped_ibroadcast(void) {
    MPI_Request request;
    MPI_Ibcast(data, 4, rank == 0 ? MPI_INT : MPI_FLOAT, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void shared_buffer(void) {
    MPI_Request requests[2];
    for (int tag = 0; tag < 2; ++tag) {
        rank == 0 ? MPI_Isend(data, 4, MPI_INT, 1, tag, WORLD, &requests[tag])
                  : MPI_Irecv(data, 4, MPI_INT, 0, tag, WORLD, &requests[tag]);
    }
    MPI_Status statuses[2];
    MPI_Waitall(2, requests, statuses);
}

static void shared_persistent(void) {
    MPI_Request requests[2];
    MPI_Status statuses[2];
    for (int tag = 0; tag < 2; ++tag) {
        rank == 0 ? MPI_Send_init(data, 4, MPI_INT, 1, tag, WORLD, &requests[tag])
                  : MPI_Recv_init(data, 4, MPI_INT, 0, tag, WORLD, &requests[tag]);
    }
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, statuses);
    for (int tag = 0; tag < 2; ++tag) MPI_Request_free(&requests[tag]);
}

static void mistyped_put(void) {
    int* exposed;
    MPI_Win window;
    MPI_Win_allocate(sizeof data, 1, MPI_INFO_NULL, WORLD, &exposed, &window);
    MPI_Win_fence(0, window);
    if (rank == 0) MPI_Put(data, 4, MPI_INT, 1, 0, 4, MPI_FLOAT, window);
    MPI_Win_fence(0, window);
    if (rank == 1) memcpy(data, exposed, sizeof data);
    MPI_Win_free(&window);
}

static void lone_broadcast(void) {
    if (rank == 0) MPI_Bcast(data, 4, MPI_INT, 0, WORLD);
}

static void truncated(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    int short_buffer[2];
    if (rank == 0) MPI_Send(data, 4, MPI_INT, 1, 0, WORLD);
    if (rank == 1) MPI_Error_class(MPI_Recv(short_buffer, 2, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE), &data[0]);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

static void high_tag(void) {
    MPI_Sendrecv_replace(data, 4, MPI_INT, 1 - rank, 40000, 1 - rank, 40000, WORLD, MPI_STATUS_IGNORE);
}

static void leak(void) {
    MPI_Datatype type;
    MPI_Type_contiguous(2, MPI_INT, &type);
}

#define SCENARIO(name) \
    { #name, name }

int main(int argc, char** argv) {
    static const struct {
        const char* name;
        void (*run)(void);
    } scenarios[] = {SCENARIO(mistyped_message),   SCENARIO(mistyped_request),
                     SCENARIO(mistyped_broadcast), SCENARIO(mistyped_ibroadcast),
                     SCENARIO(shared_buffer),      SCENARIO(mistyped_put),
                     SCENARIO(lone_broadcast),     SCENARIO(truncated),
                     SCENARIO(high_tag),           SCENARIO(leak),
                     SCENARIO(shared_persistent)};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    for (int index = 1; index < argc; ++index) {
        for (int i = 0; i < 4; ++i) data[i] = rank == 0 ? 10 * index + i : -1;
        for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; ++i) {
            if (strcmp(argv[index], scenarios[i].name) == 0) scenarios[i].run();
        }
        if (rank == 1) printf("%s: %d %d %d %d\n", argv[index], data[0], data[1], data[2], data[3]);
    }
    return MPI_Finalize();
}
