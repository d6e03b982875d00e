// A two-rank program that behaves as its first argument says.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile sig_atomic_t signalled = 0;

static void record_signal(int number) { signalled = number; }

static void exchange(int rank, MPI_Datatype sent, MPI_Datatype received) {
    long buffer[4] = {0};
    if (rank == 0) MPI_Send(buffer, 4, sent, 1, 0, MPI_COMM_WORLD);
    if (rank == 1) MPI_Recv(buffer, 4, received, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void echo(int argc, char** argv) {
    for (int i = 2; i < argc; ++i) printf("[%s]", argv[i]);
    for (int c = getchar(); c != EOF; c = getchar()) putchar(c);
}

// Prints its process id, then sleeps until SIGUSR1. Only SIGKILL ends it sooner.
static void wait_for_signal(void) {
    signal(SIGUSR1, record_signal);
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    MPI_Barrier(MPI_COMM_WORLD);
    printf("%d\n", getpid());
    fflush(stdout);
    for (int tenths = 0; !signalled; ++tenths) {
        if (tenths == 600) exit(99);
        usleep(100000);
    }
}

static void abort_on_rank_1(int rank, int code) {
    if (rank == 1) MPI_Abort(MPI_COMM_WORLD, code);
    sleep(60);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char* behavior = argv[1];
    if (strstr(behavior, "ignored")) MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (strstr(behavior, "clean")) exchange(rank, MPI_INT, MPI_INT);
    if (strstr(behavior, "mismatch")) exchange(rank, MPI_INT, MPI_FLOAT);
    if (strstr(behavior, "unportable")) exchange(rank, MPI_INT, MPI_INT32_T);
    if (strstr(behavior, "echo") && rank == 0) echo(argc, argv);
    if (strstr(behavior, "wait")) wait_for_signal();
    if (strstr(behavior, "abort")) abort_on_rank_1(rank, atoi(argv[2]));
    MPI_Finalize();
    return strstr(behavior, "fail") && rank == 0 ? 7 : 0;
}
