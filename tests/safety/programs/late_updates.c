// Delays the layer's control messages, which lets the program's messages overtake them. Built with -rdynamic, its PMPI
// functions come before the library's.
#include <dlfcn.h>

#include "support.h"

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

enum { PACKET_BYTES = 64, MAX_PACKET_COUNT = 4096 };

static struct Packet {
    char bytes[PACKET_BYTES];
    int destination, tag;
    MPI_Comm comm;
    MPI_Request generalized;
} packets[MAX_PACKET_COUNT];
static int held_count, sent_count;
static double release_time;
// If set, a packet's send completes only when it is released, as in the sender's own queue. Otherwise it is in the
// network.
static int holds_in_queue;

static void delay_packets(double seconds) { release_time = PMPI_Wtime() + seconds; }

static int query(void* state, MPI_Status* status) { return (void)state, PMPI_Status_set_cancelled(status, 0); }
static int release(void* state) { return (void)state, MPI_SUCCESS; }
static int cancel(void* state, int is_complete) { return (void)state, (void)is_complete, MPI_SUCCESS; }

static void release_due_packets(void) {
    while (sent_count < held_count && PMPI_Wtime() >= release_time) {
        const struct Packet* packet = &packets[sent_count++];
        MPI_Request request;
        REAL(PMPI_Isend)
        (packet->bytes, PACKET_BYTES, MPI_BYTE, packet->destination, packet->tag, packet->comm, &request);
        PMPI_Request_free(&request);
        if (packet->generalized != MPI_REQUEST_NULL) PMPI_Grequest_complete(packet->generalized);
    }
}

int PMPI_Isend(const void* buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request* request) {
    release_due_packets();
    if (comm == WORLD || count != PACKET_BYTES || type != MPI_BYTE || PMPI_Wtime() >= release_time)
        return REAL(PMPI_Isend)(buffer, count, type, to, tag, comm, request);
    CHECK(held_count < MAX_PACKET_COUNT);
    struct Packet* packet = &packets[held_count++];
    *packet = (struct Packet){.destination = to, .tag = tag, .comm = comm, .generalized = MPI_REQUEST_NULL};
    memcpy(packet->bytes, buffer, PACKET_BYTES);
    if (!holds_in_queue) return REAL(PMPI_Isend)(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, comm, request);
    PMPI_Grequest_start(query, release, cancel, NULL, request);
    packet->generalized = *request;
    return MPI_SUCCESS;
}

int PMPI_Test(MPI_Request* request, int* flag, MPI_Status* status) {
    release_due_packets();
    return REAL(PMPI_Test)(request, flag, status);
}

static int data[64];

static int transfer(int count, MPI_Datatype sent, MPI_Datatype expected, int tag) {
    if (rank == 0) return MPI_Send(data, count, sent, 1, tag, WORLD);
    return MPI_Recv(data, LENGTH(data), expected, 0, tag, WORLD, MPI_STATUS_IGNORE);  // the site
}

// Opens a run of ints, and then delays the sender's packets for longer than the layer waits.
static void start_delay(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; i < 3; ++i) transfer(4, MPI_INT, MPI_INT, 0);
    meet(WORLD);
    if (rank == 0) delay_packets(1.5);
}

static void finish_delay(void) {
    CHECK(rank != 0 || held_count > 0);
    meet(WORLD);
}

static void new_type(void) {
    start_delay();
    for (int i = 0; i < 40; ++i) {
        const MPI_Datatype type = i % 3 == 0 ? MPI_FLOAT : i % 3 == 1 ? MPI_INT : MPI_UNSIGNED;
        CHECK(transfer(4 + i / 20, type, type, i % 7 / 6) == MPI_SUCCESS);
    }
    finish_delay();
}

// MPI_PACKED matches the old type and the new one.
static void packed_receive(void) {
    start_delay();
    CHECK(transfer(4, MPI_FLOAT, MPI_PACKED, 0) == MPI_SUCCESS);
    finish_delay();
}

// The receive matches the old signature, so nothing looks wrong until the update arrives.
static void hidden_mismatch(void) {
    start_delay();
    transfer(4, MPI_FLOAT, MPI_INT, 0);
    for (int i = 0; i < 10000; ++i) transfer(4, MPI_INT, MPI_INT, 0);
    finish_delay();
}

static void mismatch_in_loop(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int tag = 0; tag < 200; ++tag) {
        if (rank == 0 && tag == 100) delay_packets(1.5);
        transfer(4, tag == 150 ? MPI_FLOAT : MPI_INT, MPI_INT, tag);
    }
    finish_delay();
}

static void mismatch_on_new_tag(void) {
    start_delay();
    transfer(4, MPI_FLOAT, MPI_INT, 5);
    finish_delay();
}

static void fatal_hidden_mismatch(void) {
    start_delay();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    transfer(4, MPI_FLOAT, MPI_INT, 0);
    finish_delay();
}

// The root leaves MPI after its broadcast, while its digest would still be in its queue.
static void queued_digest(void) {
    for (int is_blocking = 0; is_blocking < 2; ++is_blocking) {
        MPI_Request request = MPI_REQUEST_NULL;
        meet(WORLD);
        holds_in_queue = 1;
        if (rank == 0) delay_packets(0.3);
        is_blocking ? MPI_Bcast(data, 1, MPI_INT, 0, WORLD) : MPI_Ibcast(data, 1, MPI_INT, 0, WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(sent_count == held_count);
        (rank == 0 ? sleep_until_woken : wake)();
    }
    finish_delay();
}

int main(int argc, char** argv) {
    const Scenario all[] = {SCENARIO(new_type),         SCENARIO(packed_receive),      SCENARIO(hidden_mismatch),
                            SCENARIO(mismatch_in_loop), SCENARIO(mismatch_on_new_tag), SCENARIO(fatal_hidden_mismatch),
                            SCENARIO(queued_digest)};
    CHECK(argc == 2);
    return run_scenarios(argv, all, LENGTH(all));
}
