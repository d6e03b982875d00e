// long_run messages|datatypes|communicators COUNT, on two ranks. Each prints how much its peak memory grew after the
// first fifth of the run.
#include "memory.h"

enum { WINDOW = 50 };

// The same on both ranks, and with no period that a table could settle into.
static unsigned scrambled(long step) { return (unsigned)((step * step * 0x9e3779b97f4a7c15UL) >> 40); }

// Each rank sends WINDOW messages. Most rounds repeat a tag and a type; one in eight changes them with each message.
static void messages(long round) {
    static double out[WINDOW][4], in[WINDOW][4];
    const MPI_Datatype types[] = {MPI_INT, MPI_DOUBLE, MPI_CHAR, MPI_2INT};
    const int form = (int)(round % 8), peer = 1 - rank;
    MPI_Request requests[2 * WINDOW];
    for (int i = 0; i < WINDOW; ++i) {
        const unsigned choice = form == 0 ? scrambled(round * WINDOW + i) : scrambled(round / 64);
        const int tag = (int)(choice % 30000), count = 1 + (int)(choice % 3);
        const MPI_Datatype type = types[choice / 4 % 4];
        if (form == 1) {
            MPI_Sendrecv(out[i], count, type, peer, tag, in[i], count, type, peer, tag, WORLD, MPI_STATUS_IGNORE);
        } else if (form == 2) {
            MPI_Recv_init(in[i], count, type, peer, tag, WORLD, &requests[i]);
            MPI_Send_init(out[i], count, type, peer, tag, WORLD, &requests[WINDOW + i]);
        } else {
            MPI_Irecv(in[i], count, type, form == 3 ? MPI_ANY_SOURCE : peer, form == 4 ? MPI_ANY_TAG : tag, WORLD,
                      &requests[i]);
            MPI_Isend(out[i], count, type, peer, tag, WORLD, &requests[WINDOW + i]);
        }
    }
    if (form == 1) return;
    if (form == 2) MPI_Startall(LENGTH(requests), requests);
    MPI_Status statuses[LENGTH(requests)];
    for (int i = LENGTH(requests) - 1; form == 5 && i >= 0; --i) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    MPI_Waitall(LENGTH(requests), requests, statuses);
    for (int i = 0; form == 2 && i < LENGTH(requests); ++i) MPI_Request_free(&requests[i]);
}

static void exchange(MPI_Datatype type, int tag, MPI_Comm comm) {
    static int out[2048], in[2048];
    MPI_Sendrecv(out, 1, type, 1 - rank, tag, in, 1, type, 1 - rank, tag, comm, MPI_STATUS_IGNORE);
}

// A million different signatures.
static void datatypes(long round) {
    MPI_Datatype type;
    const int lengths[] = {1 + (int)(round % 100), 1 + (int)(round / 100 % 100), 1 + (int)(round / 10000 % 100)};
    MPI_Type_create_struct(3, lengths, (MPI_Aint[]){0, 400, 800}, (MPI_Datatype[]){MPI_INT, MPI_CHAR, MPI_SHORT},
                           &type);
    MPI_Type_commit(&type);
    exchange(type, 0, WORLD);
    static int buffer[2048];
    if (round % 4 == 0) MPI_Bcast(buffer, 1, type, 0, WORLD);
    MPI_Type_free(&type);
}

static void communicators(long round) {
    MPI_Comm comm;
    round % 4 == 0 ? MPI_Comm_split(WORLD, 0, rank, &comm) : MPI_Comm_dup(WORLD, &comm);
    exchange(MPI_INT, (int)(round % 100), comm);
    int sum = 1;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
    MPI_Comm_free(&comm);
}

int main(int argc, char** argv) {
    CHECK(argc == 3);
    void (*const step)(long) = *argv[1] == 'm' ? messages : *argv[1] == 'd' ? datatypes : communicators;
    const long rounds = atol(argv[2]) / (step == messages ? 2 * WINDOW : 1);
    start(0);
    long layer = 0, resident = 0;
    for (long round = 0; round < rounds; ++round) {
        if (round == rounds / 5) layer = most_layer_bytes, resident = status_bytes("RssAnon");
        step(round);
    }
    printf("layer %ld grew %ld; process grew %ld\n", layer, most_layer_bytes - layer,
           status_bytes("RssAnon") - resident);
    return finish();
}
