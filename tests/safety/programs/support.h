// What the test programs share: checks, scenarios chosen by name, and ways to order two ranks.
#pragma once

#define _GNU_SOURCE
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))
#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __FILE__, __LINE__))
#define SCENARIO(function) \
    { #function, function }

static int rank, size;
static _Thread_local const char* doing = "";

static inline void fail(const char* condition, const char* file, int line) {
    fprintf(stderr, "FAILED on rank %d, %s: %s at %s:%d\n", rank, doing, condition, file, line);
    usleep(200000);  // a launcher may drop output once a rank has ended
    _exit(99);
}

static inline int class_of(int code) {
    int error_class = MPI_SUCCESS;
    MPI_Error_class(code, &error_class);
    return error_class;
}

static inline int count_of(const MPI_Status* status, MPI_Datatype type) {
    int count = -1;
    MPI_Get_count(status, type, &count);
    return count;
}

static inline int was_cancelled(const MPI_Status* status) {
    int cancelled = 0;
    MPI_Test_cancelled(status, &cancelled);
    return cancelled;
}

static inline MPI_Datatype committed(MPI_Datatype type) {
    MPI_Type_commit(&type);
    return type;
}

// A barrier that leaves the core to other ranks, which MPICH's does not.
static inline void meet(MPI_Comm comm) {
    MPI_Request request;
    MPI_Ibarrier(comm, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;) sched_yield();
}

// For two ranks. Returns after the short messages that the other rank has sent on WORLD have arrived.
static inline void flush_messages(void) {
    const int peer = 1 - rank, tag = 32000;
    MPI_Sendrecv(NULL, 0, MPI_INT, peer, tag, NULL, 0, MPI_INT, peer, tag, WORLD, MPI_STATUS_IGNORE);
}

static inline void create_file(const char* path) { fclose(fopen(path, "w")); }

// Makes no MPI call until `path` exists, then removes it.
static inline void wait_for_file(const char* path) {
    for (int attempt_count = 0; unlink(path) != 0; ++attempt_count) {
        CHECK(attempt_count < 30000);
        usleep(1000);
    }
}

// Stays outside MPI until another rank calls wake(), so a layer that waits for this rank fails the check.
static inline void sleep_until_woken(void) { wait_for_file("awake"); }

static inline void wake(void) { create_file("awake"); }

static inline void start(int threads) {
    int level = MPI_THREAD_SINGLE;
    MPI_Init_thread(NULL, NULL, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
    CHECK(!threads || level == MPI_THREAD_MULTIPLE);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
}

static inline int finish(void) {
    MPI_Finalize();
    if (rank == 0) puts("finished");
    return 0;
}

typedef struct {
    const char* name;
    void (*run)(void);
} Scenario;

// Runs the scenario that the first argument names, or else all. THREADS in the environment asks for threads.
static inline int run_scenarios(char** argv, const Scenario* scenarios, int count) {
    start(getenv("THREADS") != NULL);
    for (int i = 0; i < count; ++i) {
        if (argv[1] != NULL && strcmp(argv[1], scenarios[i].name) != 0) continue;
        doing = scenarios[i].name;
        scenarios[i].run();
        meet(WORLD);
    }
    CHECK(*doing != '\0');
    return finish();
}
