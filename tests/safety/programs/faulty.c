// Erroneous programs. Rank 0 sends and rank 1 receives.
#include "support.h"

static long data[1 << 15];
static int handled;

static int transfer(int sent, MPI_Datatype sent_type, int room, MPI_Datatype type) {
    if (rank == 0) return MPI_Send(data, sent, sent_type, 1, 7, WORLD);
    return MPI_Recv(data, room, type, 0, 7, WORLD, MPI_STATUS_IGNORE);  // the site
}

static void mismatch(void) { transfer(4, MPI_INT, 4, MPI_FLOAT); }

static void truncation(void) { transfer(4, MPI_INT, 3, MPI_INT); }

static void bytes_into_padded_struct(void) { transfer(48, MPI_BYTE, 4, MPI_DOUBLE_INT); }

static void other_name(void) {
    for (int i = 0; i < 5; ++i) transfer(4, MPI_LONG, 4, MPI_INT64_T);
}

static void handle(MPI_Comm* comm, int* code, ...) {
    fprintf(stderr, "handler\n");
    CHECK(*comm == WORLD && class_of(*code) == (++handled == 1 ? MPI_ERR_TYPE : MPI_ERR_TRUNCATE));
}

static void user_handler(void) {
    MPI_Errhandler ours, got;
    MPI_Comm_get_errhandler(WORLD, &got);
    CHECK(got == MPI_ERRORS_ARE_FATAL);
    MPI_Comm_create_errhandler(handle, &ours);
    MPI_Comm_set_errhandler(WORLD, ours);
    MPI_Comm_get_errhandler(WORLD, &got);
    CHECK(got == ours);
    mismatch();
    truncation();
    CHECK(transfer(2, MPI_SHORT, 2, MPI_SHORT) == MPI_SUCCESS && handled == 2 * rank);
}

// After these messages, the receiver infers the signature of the next one.
static void repeat_message(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    meet(WORLD);
    for (int i = 0; i < 2; ++i) transfer(4, MPI_INT, 4, MPI_INT);
}

static void responsive_sender(void) {
    repeat_message();
    CHECK(class_of(transfer(4, MPI_INT, 4, MPI_FLOAT)) == (rank == 0 ? MPI_SUCCESS : MPI_ERR_TYPE));
}

// The sender is outside MPI for the whole of the mismatched receive. The next call of both ranks is MPI_Finalize.
static void sleeping_sender(void) {
    repeat_message();
    if (rank == 1) wait_for_file("sent");
    const int error_class = class_of(transfer(4, MPI_INT, 4, MPI_FLOAT));
    CHECK(error_class == MPI_SUCCESS || (rank == 1 && error_class == MPI_ERR_TYPE));
    if (rank == 0) create_file("sent");
    if (rank == 1) printf("receive returned %s\n", error_class == MPI_SUCCESS ? "MPI_SUCCESS" : "MPI_ERR_TYPE");
    (rank == 0 ? sleep_until_woken : wake)();
    exit(finish());
}

// A write past the buffer changes its guard bytes.
static void overruns(void) {
    enum { ROOM = 8192, GUARD = 0x55 };
    static char buffer[sizeof data];
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int form = 0; form < 6; ++form) {
        MPI_Request request;
        MPI_Message message;
        memset(buffer, GUARD, sizeof buffer);
        meet(WORLD);
        if (rank == 0) {
            if (form < 2) usleep(30000);  // lets the receive go first
            MPI_Send(data, sizeof data, MPI_CHAR, 1, 0, WORLD);
            continue;
        }
        if (form >= 2) MPI_Probe(0, 0, WORLD, MPI_STATUS_IGNORE);
        int code;
        if (form == 0 || form == 2) {
            code = MPI_Recv(buffer, ROOM, MPI_CHAR, 0, 0, WORLD, MPI_STATUS_IGNORE);
        } else if (form == 1) {
            code = MPI_Sendrecv(data, 0, MPI_INT, MPI_PROC_NULL, 0, buffer, ROOM, MPI_CHAR, 0, 0, WORLD,
                                MPI_STATUS_IGNORE);
        } else if (form == 3) {
            MPI_Mprobe(0, 0, WORLD, &message, MPI_STATUS_IGNORE);
            code = MPI_Mrecv(buffer, ROOM, MPI_CHAR, &message, MPI_STATUS_IGNORE);
        } else {
            (form == 4 ? MPI_Irecv : MPI_Recv_init)(buffer, ROOM, MPI_CHAR, 0, 0, WORLD, &request);
            if (form == 5) MPI_Start(&request);
            code = MPI_Wait(&request, MPI_STATUS_IGNORE);
            if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);
        }
        CHECK(class_of(code) == MPI_ERR_TRUNCATE);
        for (int i = ROOM; i < LENGTH(buffer); ++i) CHECK(buffer[i] == GUARD);
    }
}

static void abort_with_wrapping_code(void) {
    if (rank == 1) MPI_Abort(WORLD, -256);
}

static void two_truncations(void) {
    int values[4] = {0}, index = 0;
    MPI_Request pending[2];
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; i < 2; ++i) {
        if (rank == 0) MPI_Send(values, 2, MPI_INT, 1, 0, WORLD);
        if (rank == 1) MPI_Irecv(values + 2 * i, 1, MPI_INT, 0, 0, WORLD, &pending[i]);
    }
    meet(WORLD);
    while (rank == 1 && index != MPI_UNDEFINED) MPI_Waitany(2, pending, &index, MPI_STATUS_IGNORE);
}

static void truncated_to_self(void) {
    char sent[8] = {0}, received[8];
    MPI_Request request;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Irecv(received, 2, MPI_CHAR, rank, 0, WORLD, &request);
    MPI_Send(sent, 8, MPI_CHAR, rank, 0, WORLD);
    CHECK(class_of(MPI_Wait(&request, MPI_STATUS_IGNORE)) == MPI_ERR_TRUNCATE);
}

// The layer predicts such a loop, and the sender says nothing of its messages. The receiver takes them out of order.
static void fault_in_a_loop(void) {
    const MPI_Datatype types[] = {MPI_INT, MPI_FLOAT, MPI_UNSIGNED};
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int step = 0; step < 400; ++step) {
        const int tag = rank == 1 && step >= 100 && step < 200 ? step ^ 3 : step;
        const MPI_Datatype type = types[(tag + (tag == (rank == 0 ? 300 : 150))) % 3];
        const int code = rank == 0 ? MPI_Send(data, 2, type, 1, tag, WORLD)
                                   : MPI_Recv(data, 2, type, 0, tag, WORLD, MPI_STATUS_IGNORE);
        CHECK(class_of(code) == (rank == 1 && (tag == 150 || tag == 300) ? MPI_ERR_TYPE : MPI_SUCCESS));
    }
}

// MPI_Waitall completes so many receives in parts.
static void fault_among_many(void) {
    enum { MANY = 64, WRONG = 40 };
    MPI_Request requests[MANY];
    MPI_Status statuses[MANY];
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; i < MANY; ++i) {
        statuses[i].MPI_ERROR = MPI_ERR_OTHER;
        if (rank == 0) MPI_Isend(data, 1, i == WRONG ? MPI_DOUBLE : MPI_LONG, 1, i, WORLD, &requests[i]);
        if (rank == 1) MPI_Irecv(data + i, 1, MPI_LONG, 0, i, WORLD, &requests[i]);
    }
    CHECK(class_of(MPI_Waitall(MANY, requests, statuses)) == (rank == 0 ? MPI_SUCCESS : MPI_ERR_IN_STATUS));
    for (int i = 0; i < MANY && rank == 1; ++i) {
        CHECK(class_of(statuses[i].MPI_ERROR) == (i == WRONG ? MPI_ERR_TYPE : MPI_SUCCESS));
        CHECK(statuses[i].MPI_TAG == i && requests[i] == MPI_REQUEST_NULL);
    }
}

int main(int argc, char** argv) {
    const Scenario all[] = {SCENARIO(abort_with_wrapping_code),
                            SCENARIO(two_truncations),
                            SCENARIO(truncated_to_self),
                            SCENARIO(mismatch),
                            SCENARIO(truncation),
                            SCENARIO(bytes_into_padded_struct),
                            SCENARIO(other_name),
                            SCENARIO(user_handler),
                            SCENARIO(responsive_sender),
                            SCENARIO(sleeping_sender),
                            SCENARIO(fault_in_a_loop),
                            SCENARIO(fault_among_many),
                            SCENARIO(overruns)};
    CHECK(argc == 2);
    return run_scenarios(argv, all, LENGTH(all));
}
