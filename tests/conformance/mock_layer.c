/* Replaces libmpisafe.so, and misbehaves on purpose. $MOCK_ACTION says how; the fault is injected in a receive with tag
 * 7 whose count is $MOCK_COUNT, or in MPI_Abort or MPI_Finalize. With no action it checks nothing. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int has_injected_fault;

static int is_action(const char* action) {
    const char* requested = getenv("MOCK_ACTION");
    return requested != NULL && strcmp(requested, action) == 0;
}

/* Keeps this process off the processor for longer than a hang takes to detect. */
static void suspend_process(void) {
    const pid_t rank = getpid();
    if (fork() == 0) {
        kill(rank, SIGSTOP);
        sleep(2);
        kill(rank, SIGCONT);
        _exit(0);
    }
    wait(NULL);
}

int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
    if (!is_action("absent")) {
        char path[4096];
        snprintf(path, sizeof path, "%s/%d.jsonl", getenv("MPISAFE_FINDINGS_DIR"), (int)getpid());
        FILE* log = fopen(path, "a");
        fputs("{\"event\":\"start\",\"rank\":0,\"size\":2}\n", log);
        fclose(log);
    }
    return PMPI_Init_thread(argc, argv, required, provided);
}

int MPI_Recv(void* data, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm, MPI_Status* status) {
    const int code = PMPI_Recv(data, count, type, source, tag, comm, status);
    if (tag != 7) return code;
    if (has_injected_fault && is_action("crash-in-next-case")) raise(SIGSEGV);
    if (getenv("MOCK_COUNT") == NULL || count != atoi(getenv("MOCK_COUNT"))) return code;
    has_injected_fault = 1;
    if (is_action("crash")) raise(SIGSEGV);
    if (is_action("kill")) raise(SIGKILL);
    if (is_action("overrun") || is_action("overrun-and-error")) ((int*)data)[count] = 0;
    if (is_action("wrong-value")) ((int*)data)[0] += 1;
    if (is_action("warning")) fputs("mpisafe: warning[type-portability]: mock\n", stderr);
    if (is_action("error") || is_action("overrun-and-error"))
        fputs("mpisafe: error[type-mismatch]: <mock> & \1\377\n", stderr);
    if (is_action("suspend")) suspend_process();
    if (is_action("sleep")) pause();
    if (is_action("spin")) PMPI_Recv(NULL, 0, MPI_INT, source, 99, comm, status);
    return code;
}

int MPI_Abort(MPI_Comm comm, int code) {
    if (is_action("abort-ignored")) return MPI_SUCCESS;
    if (is_action("abort-warning")) fputs("mpisafe: warning[abort-code]: mock\n", stderr);
    return PMPI_Abort(comm, is_action("abort-with-9") ? 9 : code);
}

int MPI_Finalize(void) {
    if (has_injected_fault && is_action("leak")) fputs("mpisafe: warning[leak]: mock\n", stderr);
    return PMPI_Finalize();
}
