// Deadlocks, and long waits that are none.
#include <pthread.h>

#include "support.h"

#if MPI_VERSION >= 4
#define BARRIER_INIT MPI_Barrier_init
#else
#include <mpi-ext.h>
#define BARRIER_INIT MPIX_Barrier_init
#endif

enum { LONG = 1 << 18, SLOW_MICROSECONDS = 2200000 };
static int data[LONG], other[LONG];

static int next(void) { return (rank + 1) % size; }
static int previous(void) { return (rank + size - 1) % size; }
static void receive(int source, int tag) { MPI_Recv(other, LONG, MPI_INT, source, tag, WORLD, MPI_STATUS_IGNORE); }

static void ring(void) { receive(next(), 3); }

static void send_first(int count) {
    MPI_Send(data, count, MPI_INT, next(), 0, WORLD);
    receive(previous(), 0);
}
static void long_sends(void) { send_first(LONG); }
static void short_sends(void) { send_first(1); }

// Rank 0 has sent with the wrong tag and finalizes; the others wait for anyone.
static void wildcards(void) {
    if (rank == 0) {
        MPI_Send(data, 1, MPI_INT, 1, 1, WORLD);
        exit(finish());
    }
    MPI_Request requests[2];
    int index;
    MPI_Irecv(data, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &requests[0]);
    MPI_Irecv(other, 1, MPI_INT, 0, 2, WORLD, &requests[1]);
    MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
}

// Two ranks are stuck while the third computes.
static void one_message_short(void) {
    MPI_Request requests[2];
    if (rank == 2) sleep_until_woken();
    MPI_Send(data, 1, MPI_INT, 1 - rank, 0, WORLD);
    for (int i = 0; i < 2; ++i) MPI_Irecv(other + i, 1, MPI_INT, 1 - rank, 0, WORLD, &requests[i]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

// Ranks 0 and 1 wait for each other, but rank 0 also for the slow rank 2.
static void slow_third(void) {
    if (rank == 2) usleep(SLOW_MICROSECONDS);
    if (rank != 2) receive(rank == 0 ? MPI_ANY_SOURCE : 0, 0);
    if (rank != 1) MPI_Send(data, 1, MPI_INT, next(), 0, WORLD);
}

static void* send_late(void* unused) {
    usleep(SLOW_MICROSECONDS);
    MPI_Send(data, 1, MPI_INT, next(), 3, WORLD);
    return unused;
}

static void slow_thread(void) {
    pthread_t thread;
    if (rank == 0) pthread_create(&thread, NULL, send_late, NULL);
    receive(previous(), 3);
    rank == 0 ? pthread_join(thread, NULL) : MPI_Send(data, 1, MPI_INT, next(), 3, WORLD);
}

static void* finish_for_main_thread(void* requests) {
    usleep(50000);
    MPI_Send(data, 1, MPI_INT, next(), 1, WORLD);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Send(data, 1, MPI_INT, next(), 2, WORLD);
    return NULL;
}

// A second thread makes its first call while the first is in a receive, and completes receives that the first posted.
static void second_caller(void) {
    MPI_Request requests[3];
    MPI_Status status;
    pthread_t thread;
    data[0] = 40 + rank;
    for (int i = 0; i < 3; ++i) MPI_Irecv(&other[i], 1, MPI_INT, previous(), i % 2, WORLD, &requests[i]);
    MPI_Send(data, 1, MPI_INT, next(), 0, WORLD);
    pthread_create(&thread, NULL, finish_for_main_thread, requests);
    MPI_Recv(&other[3], 1, MPI_INT, previous(), 2, WORLD, &status);
    MPI_Send(data, 1, MPI_INT, next(), 0, WORLD);
    MPI_Wait(&requests[2], MPI_STATUS_IGNORE);
    pthread_join(thread, NULL);
    CHECK(status.MPI_TAG == 2 && count_of(&status, MPI_INT) == 1);
    for (int i = 0; i < 4; ++i) CHECK(other[i] == 40 + previous());
}

static void* call_and_wake(void* unused) {
    usleep(200000);
    MPI_Barrier(MPI_COMM_SELF);
    wake();
    return unused;
}

// Rank 0's receive has a message that cannot move until rank 0's second thread has made its first call.
static void second_caller_beside_slow_message(void) {
    MPI_Datatype strided;
    MPI_Request request;
    pthread_t thread;
    MPI_Type_vector(LONG / 2, 1, 2, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    if (rank == 0) {
        pthread_create(&thread, NULL, call_and_wake, NULL);
        MPI_Recv(other, 1, strided, 1, 0, WORLD, MPI_STATUS_IGNORE);
        pthread_join(thread, NULL);
    } else {
        MPI_Isend(data, 1, strided, 0, 0, WORLD, &request);
        sleep_until_woken();
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Type_free(&strided);
}

static void cancelled_send(void) {
    MPI_Request request;
    MPI_Status status;
    MPI_Isend(data, 1, MPI_INT, next(), 0, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    meet(WORLD);
    if (!was_cancelled(&status)) receive(previous(), 0);
}

static MPI_Win new_window(void) {
    MPI_Win window;
    MPI_Win_create(data, sizeof data, 1, MPI_INFO_NULL, WORLD, &window);
    return window;
}

// The last rank waits for a message that rank 0 sends only after the fence.
static void absent_from_fence(void) {
    const MPI_Win window = new_window();
    for (int i = 0; i < 3; ++i) MPI_Win_fence(0, window);
    if (rank == size - 1) receive(0, 0);
    MPI_Win_fence(0, window);
}

static void one_fence_short(void) {
    MPI_Win window = new_window();
    if (rank != 1) MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

static void absent_from_write(void) {
    MPI_File file;
    MPI_File_open(WORLD, "out", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    if (rank != 1) MPI_File_write_all(file, data, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

// Rank 1 waits for an epoch that the slow rank 0 is late to open.
static void slow_origin(void) {
    MPI_Win window = new_window();
    MPI_Group world, partner;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, (int[]){1 - rank}, &partner);
    if (rank == 0) usleep(SLOW_MICROSECONDS);
    (rank == 0 ? MPI_Win_start : MPI_Win_post)(partner, 0, window);
    (rank == 0 ? MPI_Win_complete : MPI_Win_wait)(window);
    MPI_Group_free(&partner);
    MPI_Group_free(&world);
    MPI_Win_free(&window);
}

// Rank 1 waits for a lock that the slow rank 0 holds. A library may put off taking it until it is let go.
static void slow_holder(void) {
    MPI_Win window = new_window();
    if (rank == 0) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    meet(WORLD);
    if (rank == 0) usleep(SLOW_MICROSECONDS);
    if (rank == 1) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    if (rank == 1) MPI_Put(other, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_unlock(0, window);
    MPI_Win_free(&window);
}

// Rank 1 accesses a window that the slow rank 0 is late to expose.
static void slow_target(void) {
    MPI_Win window = new_window();
    MPI_Group world, partner;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, (int[]){1 - rank}, &partner);
    if (rank == 0) usleep(SLOW_MICROSECONDS);
    (rank == 1 ? MPI_Win_start : MPI_Win_post)(partner, 0, window);
    if (rank == 1) MPI_Put(other, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    (rank == 1 ? MPI_Win_complete : MPI_Win_wait)(window);
    MPI_Group_free(&partner);
    MPI_Group_free(&world);
    MPI_Win_free(&window);
}

static void slow_starter(void) {
    MPI_Request request;
    BARRIER_INIT(WORLD, MPI_INFO_NULL, &request);
    if (rank == 0) usleep(SLOW_MICROSECONDS);
    MPI_Start(&request);
    MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
    MPI_Request_free(&request);
}

// The layer's own thread, which a window brings, cannot end a wait.
static void ring_beside_window(void) {
    new_window();
    ring();
}

int main(int argc, char** argv) {
    const Scenario all[] = {SCENARIO(ring),
                            SCENARIO(long_sends),
                            SCENARIO(short_sends),
                            SCENARIO(wildcards),
                            SCENARIO(one_message_short),
                            SCENARIO(slow_third),
                            SCENARIO(slow_thread),
                            SCENARIO(second_caller),
                            SCENARIO(second_caller_beside_slow_message),
                            SCENARIO(cancelled_send),
                            SCENARIO(absent_from_fence),
                            SCENARIO(one_fence_short),
                            SCENARIO(absent_from_write),
                            SCENARIO(slow_origin),
                            SCENARIO(slow_holder),
                            SCENARIO(slow_target),
                            SCENARIO(slow_starter),
                            SCENARIO(ring_beside_window)};
    CHECK(argc == 2);
    return run_scenarios(argv, all, LENGTH(all));
}
