// Collectives that disagree, and legal ones that a careless check would stop.
#include "support.h"

// After support.h, which defines _GNU_SOURCE.
#include <stdint.h>

static int out[64], in[64];

static int last(void) { return rank == size - 1; }

static void still_works(MPI_Comm comm) {
    int sum = 0, members = 0;
    MPI_Comm_size(comm, &members);
    CHECK(MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, comm) == MPI_SUCCESS && sum == members);
}

static void fails_with(int error_class, int code) {
    CHECK(class_of(code) == error_class);
    for (int i = 0; i < LENGTH(in); ++i) CHECK(in[i] == 0);
}

static MPI_Comm halves(void) {
    MPI_Comm half, inter;
    MPI_Comm_split(WORLD, rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, 1 - rank % 2, 0, &inter);
    MPI_Comm_free(&half);
    return inter;
}

static void root(void) { MPI_Bcast(in, 1, MPI_INT, last(), WORLD); }  // the site

static void each_kind_on_every_rank(void) {
    int counts[16], expected[16], offsets[16];
    for (int i = 0; i < size; ++i) counts[i] = expected[i] = 1, offsets[i] = 2 * i, out[2 * i] = 1;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    fails_with(MPI_ERR_OTHER, last() ? MPI_Barrier(WORLD) : MPI_Bcast(in, 1, MPI_INT, 0, WORLD));
    fails_with(MPI_ERR_ROOT, MPI_Reduce(out, in, 1, MPI_INT, MPI_SUM, last(), WORLD));
    fails_with(MPI_ERR_OP, MPI_Allreduce(out, in, 1, MPI_INT, last() ? MPI_MAX : MPI_SUM, WORLD));
    fails_with(MPI_ERR_BUFFER, MPI_Allgather(last() ? MPI_IN_PLACE : out, 1, MPI_INT, in, 1, MPI_INT, WORLD));
    fails_with(MPI_ERR_TYPE, MPI_Scatter(out, 1, MPI_INT, in, 1, last() ? MPI_FLOAT : MPI_INT, 0, WORLD));
    fails_with(MPI_ERR_COUNT, MPI_Bcast(in, last() ? 2 : 1, MPI_INT, 0, WORLD));
    // The second time, only the arrays' contents have changed, and the totals still agree for each rank.
    for (int time = 0; time < 2; ++time) {
        const int code = MPI_Alltoallv(out, counts, offsets, MPI_INT, in, expected, offsets, MPI_INT, WORLD);
        time == 0 ? CHECK(code == MPI_SUCCESS) : fails_with(MPI_ERR_COUNT, code);
        memset(in, 0, sizeof in);
        if (last()) counts[0] = 2, counts[1] = 0;
        if (rank == 0) counts[0] = 0, counts[1] = 2;
    }
    MPI_Comm graph;
    fails_with(MPI_ERR_ARG,
               MPI_Dist_graph_create_adjacent(WORLD, 0, out, out, last(), &(int){0}, out, MPI_INFO_NULL, 0, &graph));
    still_works(WORLD);

    MPI_Comm inter = halves(), copy;
    MPI_Request request;
    MPI_Comm_idup(inter, &copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    fails_with(MPI_ERR_ROOT, MPI_Bcast(in, 0, MPI_INT, rank % 2 ? 0 : MPI_PROC_NULL, copy));
    fails_with(MPI_ERR_TYPE, MPI_Allgather(out, 1, MPI_INT, in, 1, last() ? MPI_FLOAT : MPI_INT, copy));
    CHECK(MPI_Barrier(copy) == MPI_SUCCESS);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&inter);
}

// Every other int of the root's goes to each rank; on the third turn the last rank calls something else.
static void repeated_then_wrong(void) {
    enum { LONG = 1 << 15 };
    static int whole[4 * 2 * LONG], part[LONG];
    MPI_Datatype spaced;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int count = 1; count <= LONG; count *= LONG) {
        for (int turn = 0; turn < 5; ++turn) {
            for (int i = 0; i < size * count; ++i) whole[2 * i] = i + turn;
            const int code = turn == 2 && last() ? MPI_Barrier(WORLD)
                                                 : MPI_Scatter(whole, count, spaced, part, count, MPI_INT, 0, WORLD);
            CHECK(class_of(code) == (turn == 2 ? MPI_ERR_OTHER : MPI_SUCCESS));
            for (int i = 0; i < count && turn != 2; ++i) CHECK(part[i] == rank * count + i + turn);
        }
    }
    MPI_Type_free(&spaced);
}

static void bridges(void) {
    MPI_Comm half, inter;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_split(WORLD, rank % 2, 0, &half);
    fails_with(MPI_ERR_TAG, MPI_Intercomm_create(half, 0, WORLD, 1 - rank % 2, rank % 2, &inter));
    meet(WORLD);
    fails_with(rank % 2 ? MPI_ERR_ROOT : MPI_ERR_OTHER,
               MPI_Intercomm_create(half, last(), WORLD, 1 - rank % 2, 0, &inter));
    CHECK(MPI_Intercomm_create(half, 0, WORLD, 1 - rank % 2, 0, &inter) == MPI_SUCCESS);
    CHECK(MPI_Barrier(inter) == MPI_SUCCESS);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

// The library's own broadcast would never finish.
static void non_blocking(void) {
    MPI_Comm comm;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Ibarrier(WORLD, &requests[0]);
    MPI_Ibcast(in, 1, MPI_INT, (rank + 1) % size, comm, &requests[1]);
    CHECK(MPI_Waitall(2, requests, statuses) == MPI_ERR_IN_STATUS && requests[1] == MPI_REQUEST_NULL);
    CHECK(statuses[0].MPI_ERROR == MPI_SUCCESS && class_of(statuses[1].MPI_ERROR) == MPI_ERR_ROOT);
    MPI_Comm_free(&comm);
}

static void other_name(void) {
    for (int i = 0; i < 3; ++i) MPI_Bcast(in, 1 + i, last() ? MPI_INT64_T : MPI_LONG, 0, WORLD);
}

static void add(void* from, void* to, int* count, MPI_Datatype* type) {
    for (int i = 0; i < *count; ++i) ((int*)to)[i] += ((int*)from)[i];
    (void)type;
}
static void also_add(void* from, void* to, int* count, MPI_Datatype* type) { add(from, to, count, type); }

static void look_alikes(void) {
    MPI_Op op;
    MPI_Op_create(last() ? add : also_add, 1, &op);
    MPI_Allreduce(&(int){1}, in, 1, MPI_INT, op, WORLD);
    CHECK(in[0] == size);
    MPI_Op_free(&op);

    // Ignored arguments point nowhere, and the root cuts the same signature differently.
    MPI_Datatype pair, pairs;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 4}, (MPI_Datatype[]){MPI_INT, MPI_FLOAT}, &pair);
    MPI_Type_create_struct(4, (int[]){1, 1, 1, 1}, (MPI_Aint[]){0, 4, 8, 12},
                           (MPI_Datatype[]){MPI_INT, MPI_FLOAT, MPI_INT, MPI_FLOAT}, &pairs);
    int ones[16], offsets[16];
    for (int i = 0; i < size; ++i) ones[i] = 1, offsets[i] = i;
    const int* nowhere = (const int*)8;
    MPI_Gatherv(out, 2, committed(pair), rank ? NULL : in, rank ? nowhere : ones, rank ? nowhere : offsets,
                rank ? MPI_DATATYPE_NULL : committed(pairs), 0, WORLD);
    MPI_Type_free(&pair);
    MPI_Type_free(&pairs);

    // The library may give an empty collective the same request as a finished send.
    MPI_Request empty, sent;
    if (rank == 0) MPI_Ireduce(out, in, 0, MPI_INT, MPI_SUM, 0, WORLD, &empty);
    for (int tag = 0; tag < 2; ++tag) {
        if (rank == 0) MPI_Isend(out, 1, MPI_INT, 1, tag, WORLD, &sent), MPI_Wait(&sent, MPI_STATUS_IGNORE);
        if (rank == 1) MPI_Recv(in, 1, MPI_INT, 0, tag, WORLD, MPI_STATUS_IGNORE);
    }
    if (rank != 0) MPI_Ireduce(out, in, 0, MPI_INT, MPI_SUM, 0, WORLD, &empty);
    MPI_Wait(&empty, MPI_STATUS_IGNORE);

    // Blocking collectives while duplications are pending, with the ranks making progress unevenly.
    MPI_Comm copies[4];
    MPI_Request duplications[3];
    for (int i = 0; i < 3; ++i) MPI_Comm_idup(WORLD, &copies[i], &duplications[i]);
    usleep(5000 * rank);
    MPI_Comm_dup(WORLD, &copies[3]);
    MPI_Waitall(3, duplications, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 4; ++i) still_works(copies[i]);
    for (int i = 0; i < 4; ++i) MPI_Comm_free(&copies[i]);

    // More collectives outstanding than a ring holds votes, on two communicators in different orders.
    enum { MANY = 140 };
    MPI_Request requests[2][MANY];
    MPI_Comm comms[2] = {WORLD, halves()};
    for (int turn = 0; turn < 2; ++turn) {
        for (int i = 0; i < MANY; ++i) MPI_Ibarrier(comms[(rank + turn) % 2], &requests[turn][i]);
    }
    MPI_Waitall(2 * MANY, requests[0], MPI_STATUSES_IGNORE);
    MPI_Comm_free(&comms[1]);
}

// A number of the type's width: often a zero, an infinity, a NaN or a denormal, of either sign.
static void draw(char* number, int width, unsigned* seed) {
    const int fraction_bits = width == 4 ? 23 : 52;
    const uint64_t sign = 1ULL << (8 * width - 1), fraction = (1ULL << fraction_bits) - 1;
    uint64_t bits = (uint64_t)rand_r(seed) << 42 ^ (uint64_t)rand_r(seed) << 21 ^ (uint64_t)rand_r(seed);
    const int kind = rand_r(seed) % 10;
    if (kind < 4) bits &= sign | (kind % 2 ? fraction : 0);
    if (kind < 2) bits |= (sign - 1) & ~fraction;
    memcpy(number, &bits, width);
}

static void reduce_both_ways(MPI_Datatype type, MPI_Op operation, int count, int root, int in_place) {
    static unsigned draws;
    static _Alignas(8) char own[256], checked[256], plain[256];
    unsigned seed = ++draws * 16 + rank;
    int width = 0;
    MPI_Type_size(type, &width);
    for (int i = 0; i < count; ++i) draw(own + i * width, width, &seed);
    memcpy(checked, own, sizeof own);
    memcpy(plain, own, sizeof own);
    const void* input = in_place && (root < 0 || root == rank) ? MPI_IN_PLACE : own;
    if (root < 0) {
        MPI_Allreduce(input, checked, count, type, operation, WORLD);
        PMPI_Allreduce(input, plain, count, type, operation, WORLD);
    } else {
        MPI_Reduce(input, checked, count, type, operation, root, WORLD);
        PMPI_Reduce(input, plain, count, type, operation, root, WORLD);
    }
    CHECK(memcmp(checked, plain, sizeof plain) == 0);
}

static void same_bits_as_the_library(void) {
    const MPI_Datatype types[] = {MPI_FLOAT, MPI_DOUBLE, MPI_INT, MPI_UNSIGNED, MPI_INT64_T, MPI_UNSIGNED_LONG};
    const MPI_Op operations[] = {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_BAND, MPI_BXOR, MPI_LAND, MPI_LXOR};
    const int counts[] = {1, 2, 9, 28, 29}, repeats = 2;
    for (int type = 0; type < LENGTH(types); ++type) {
        for (int operation = 0; operation < (type < 2 ? 4 : LENGTH(operations)); ++operation) {
            for (int form = 0; form < 4 * LENGTH(counts); ++form) {
                const int root = form % 2 ? form % 3 % size : -1;
                for (int i = 0; i < repeats; ++i)
                    reduce_both_ways(types[type], operations[operation], counts[form / 4], root, form & 2);
            }
        }
    }
}

// The last rank passes a Fortran 90 datatype with the representation of MPI_INT.
static void reduce_f90_integer(void) {
    MPI_Datatype nine_digits;
    MPI_Type_create_f90_integer(9, &nine_digits);
    for (int time = 0; time < 3; ++time) {
        out[0] = time;
        MPI_Allreduce(out, in, 1, last() ? nine_digits : MPI_INT, MPI_SUM, WORLD);
        CHECK(in[0] == time * size);
    }
    still_works(WORLD);
}

// Each rank waits in a different way for longer than a proof of deadlock takes.
static void slow_rank(void) {
    if (rank == 0) {
        usleep(2500000);
        MPI_Send(out, 1, MPI_INT, 1, 0, WORLD);
    }
    if (rank == 1) MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Bcast(in, 1, MPI_INT, 2, WORLD);
}

static void broadcast_then_send(void) {
    if (rank > 0) MPI_Recv(in, 1, MPI_INT, rank - 1, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Bcast(in, 1, MPI_INT, 0, WORLD);
    if (!last()) MPI_Send(out, 1, MPI_INT, rank + 1, 0, WORLD);
}

static void broadcast_then_receive(void) {
    MPI_Request request;
    if (rank == 0) MPI_Irecv(in + 1, 1, MPI_INT, 1, 9, WORLD, &request);  // unrelated
    if (rank == 1) MPI_Issend(out, 1, MPI_INT, 0, 0, WORLD, &request), MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Bcast(in, 1, MPI_INT, 0, WORLD);
    if (rank == 0) MPI_Recv(in, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
}

// Many finished receives do not hide the one that is stuck.
static void broadcast_then_last_of_many(void) {
    MPI_Request requests[20];
    for (int tag = 0; tag < 20; ++tag) {
        if (rank == 1) MPI_Irecv(in + tag, 1, MPI_INT, 2, tag, WORLD, &requests[tag]);
        if (rank == 2 && tag > 0) MPI_Send(out, 1, MPI_INT, 1, tag, WORLD);
    }
    if (rank == 1) MPI_Waitall(20, requests, MPI_STATUSES_IGNORE);
    MPI_Bcast(out, 1, MPI_INT, 2, WORLD);
}

static void crossed_communicators(void) {
    MPI_Comm comms[2] = {WORLD};
    MPI_Comm_dup(WORLD, &comms[1]);
    for (int turn = 0; turn < 2; ++turn) MPI_Bcast(in, 1, MPI_INT, 0, comms[turn ^ last()]);
}

static void finalize_first(void) {
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    if (!last()) MPI_Barrier(comm);
    MPI_Comm_free(&comm);
    exit(finish());
}

int main(int argc, char** argv) {
    const Scenario all[] = {SCENARIO(root),
                            SCENARIO(each_kind_on_every_rank),
                            SCENARIO(repeated_then_wrong),
                            SCENARIO(bridges),
                            SCENARIO(non_blocking),
                            SCENARIO(other_name),
                            SCENARIO(look_alikes),
                            SCENARIO(same_bits_as_the_library),
                            SCENARIO(reduce_f90_integer),
                            SCENARIO(slow_rank),
                            SCENARIO(broadcast_then_last_of_many),
                            SCENARIO(broadcast_then_send),
                            SCENARIO(broadcast_then_receive),
                            SCENARIO(crossed_communicators),
                            SCENARIO(finalize_first)};
    CHECK(argc == 2);
    return run_scenarios(argv, all, LENGTH(all));
}
