// One rank's messages to itself, which never wait, so that their instructions can be counted.
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { WINDOW = 64, WARM_UP_COUNT = 10 * WINDOW, PORTABLE_TAGS = 32768 };

static int get_tag(const char* tags, int message) {
    return tags[0] == 'f' ? 0 : tags[0] == 'c' ? message : rand() % PORTABLE_TAGS;
}

static void transfer(int blocking, const int* tags) {
    int sent[2] = {0}, received[WINDOW][2];
    MPI_Request requests[2 * WINDOW];
    for (int i = 0; i < WINDOW && blocking; ++i) {
        MPI_Send(sent, 2, MPI_INT, 0, tags[i], MPI_COMM_WORLD);
        MPI_Recv(received[0], 2, MPI_INT, 0, tags[i], MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    if (blocking) return;
    for (int i = 0; i < WINDOW; ++i) MPI_Irecv(received[i], 2, MPI_INT, 0, tags[i], MPI_COMM_WORLD, &requests[i]);
    for (int i = 0; i < WINDOW; ++i) MPI_Isend(sent, 2, MPI_INT, 0, tags[i], MPI_COMM_WORLD, &requests[WINDOW + i]);
    MPI_Waitall(2 * WINDOW, requests, MPI_STATUSES_IGNORE);
}

__attribute__((noipa)) void counted(int blocking, const int* tags) { transfer(blocking, tags); }

// to_self blocking|window fixed|counting|random MESSAGES
int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    for (int first = 0; first < WARM_UP_COUNT + atoi(argv[3]); first += WINDOW) {
        int tags[WINDOW];
        for (int i = 0; i < WINDOW; ++i) tags[i] = get_tag(argv[2], first + i);
        (first < WARM_UP_COUNT ? transfer : counted)(strcmp(argv[1], "blocking") == 0, tags);
    }
    return MPI_Finalize();
}
