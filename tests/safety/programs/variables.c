// Buffers against their variables, on two ranks. Built with <mpisafe/check.h>.
#include "support.h"

// After support.h, which defines _GNU_SOURCE.
#include <complex.h>
#include <stddef.h>
#include <stdint.h>

// Each must draw one buffer-type finding, at its own line.
#define REFUSED(call) CHECK(class_of(call) == MPI_ERR_TYPE)
#define OK(call) CHECK((call) == MPI_SUCCESS)
#define SELF MPI_COMM_SELF

typedef struct {
    int id;
    double mass;
} Particle;

static int wrapped;

int MPI_Ssend(const void* buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm) {
    ++wrapped;
    return PMPI_Ssend(buffer, count, type, peer, tag, comm);
}

static MPI_Datatype pair(MPI_Datatype first, MPI_Aint first_at, MPI_Datatype second, MPI_Aint second_at) {
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){first_at, second_at}, (MPI_Datatype[]){first, second}, &type);
    return committed(type);
}

static MPI_Datatype column(int rows, int stride, MPI_Datatype element) {
    MPI_Datatype type;
    MPI_Type_vector(rows, 1, stride, element, &type);
    return committed(type);
}

static int ranks_counted(void) {
    long one = 1, sum = 0;
    MPI_Allreduce(&one, &sum, 1, MPI_LONG, MPI_SUM, WORLD);
    return (int)sum;
}

static void legal_types(void) {
    enum { RED, GREEN } colour = GREEN;
    int64_t wide = 1;
    double complex wave[2] = {0};
    double grid[3][4] = {{0}};
    _Alignas(double) char bytes[16] = {0};
    double* pointer = grid[0];
    OK(MPI_Bcast(&colour, 1, MPI_INT, 0, WORLD));
    OK(MPI_Bcast(&wide, 1, MPI_LONG_LONG, 0, WORLD));
    OK(MPI_Bcast(&wide, 8, MPI_BYTE, 0, WORLD));
    OK(MPI_Bcast(wave, 4, MPI_DOUBLE, 0, WORLD));
    OK(MPI_Bcast(grid, 6, MPI_C_DOUBLE_COMPLEX, 0, WORLD));
    OK(MPI_Bcast(bytes, 2, MPI_DOUBLE, 0, WORLD));
    OK(MPI_Bcast((void*)grid, 24, MPI_INT, 0, WORLD));
    OK(MPI_Bcast(&pointer, 1, MPI_AINT, 0, SELF));
    MPI_Datatype forward = column(3, 4, MPI_DOUBLE), backward = column(3, -4, MPI_DOUBLE);
    OK(MPI_Bcast(&grid[0][3], 1, forward, 0, WORLD));
    OK(MPI_Bcast(&grid[2][3], 1, backward, 0, WORLD));
    MPI_Type_free(&forward);
    MPI_Type_free(&backward);
}

static void legal_structs(void) {
    Particle particles[2] = {{0, 0}, {0, 0}};
    MPI_Datatype whole = pair(MPI_INT, 0, MPI_DOUBLE, offsetof(Particle, mass));
    OK(MPI_Bcast(particles, 2, whole, 0, WORLD));
    OK(MPI_Bcast(&particles[0].id, 2, whole, 0, WORLD));
    MPI_Datatype masses = pair(MPI_DOUBLE, 8, MPI_DOUBLE, 24);
    OK(MPI_Bcast(&particles[0].id, 1, masses, 0, WORLD));
    MPI_Type_free(&whole);
    MPI_Type_free(&masses);

    int apart = 0;
    static double elsewhere;
    MPI_Aint base, other;
    MPI_Get_address(&apart, &base);
    MPI_Get_address(&elsewhere, &other);
    MPI_Datatype relative = pair(MPI_INT, 0, MPI_DOUBLE, other - base);
    MPI_Datatype absolute = pair(MPI_INT, base, MPI_DOUBLE, other);
    OK(MPI_Bcast(&apart, 1, relative, 0, WORLD));
    OK(MPI_Bcast(MPI_BOTTOM, 1, absolute, 0, WORLD));
    MPI_Type_free(&relative);
    MPI_Type_free(&absolute);
}

static void ignored_buffers(void) {
    int own = rank, all[2] = {0, 0};
    double dummy = 0;
    OK(MPI_Send(&dummy, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD));
    OK(MPI_Bcast(&dummy, 0, MPI_INT, 0, WORLD));
    OK(MPI_Bcast(0, 0, MPI_INT, 0, WORLD));
    OK(MPI_Allgather(MPI_IN_PLACE, 9, MPI_DOUBLE, all, 1, MPI_INT, WORLD));
    if (rank == 0) {
        OK(MPI_Gather(&own, 1, MPI_INT, all, 1, MPI_INT, 0, WORLD));
        OK(MPI_Scatterv(all, ((int[]){1, 1}), ((int[]){1, 0}), MPI_INT, &own, 1, MPI_INT, 0, WORLD));
        OK(MPI_Exscan(&own, &dummy, 1, MPI_INT, MPI_SUM, WORLD));
    } else {
        OK(MPI_Gather(&own, 1, MPI_INT, &dummy, 9, MPI_INT, 0, WORLD));
        OK(MPI_Scatterv(&dummy, NULL, NULL, MPI_INT, &own, 1, MPI_INT, 0, WORLD));
        OK(MPI_Exscan(&own, all, 1, MPI_INT, MPI_SUM, WORLD));
    }
    OK(MPI_Reduce_scatter_block(all, &own, 1, MPI_INT, MPI_SUM, WORLD));
}

static void arguments(void) {
    int values[3] = {rank, rank, rank}, *next = values, counted = 0;
    OK(MPI_Bcast(next++, ++counted, MPI_INT, 1, WORLD));
    CHECK(next == values + 1 && counted == 1 && values[0] == 1 && values[1] == rank);
    OK(MPI_Bcast(values, ranks_counted(), MPI_INT, 0, WORLD));
    OK(MPI_Allreduce((int[]){1, 2}, values, 2, MPI_INT, MPI_SUM, WORLD));
    CHECK(values[1] == 4);
    int (*broadcast)(void*, int, MPI_Datatype, int, MPI_Comm) = MPI_Bcast;
    OK(broadcast(values, 1, MPI_INT, 0, WORLD));
    OK(rank == 0 ? MPI_Ssend(values, 1, MPI_INT, 1, 0, WORLD)
                 : MPI_Recv(values, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE));
    CHECK(wrapped == (rank == 0));
}

static void legal(void) {
    legal_types();
    legal_structs();
    ignored_buffers();
    arguments();
}

// One call site, whose verdict must follow each call's arguments.
static int get(MPI_Win window, int count, MPI_Datatype type, int target) {
    static int two[2];
    return MPI_Get(two, count, type, target, 0, count, type, window);
}

static void changing(void) {
    MPI_Win window;
    int* memory;
    MPI_Win_allocate(64, 1, MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, window);
    OK(get(window, 3, MPI_INT, MPI_PROC_NULL));
    CHECK(get(window, 3, MPI_INT, rank) == MPI_ERR_TYPE);
    OK(get(window, 2, MPI_INT, rank));
    CHECK(get(window, 3, MPI_INT, rank) == MPI_ERR_TYPE);
    CHECK(get(window, 2, MPI_FLOAT, rank) == MPI_ERR_TYPE);
    for (int stride = 1; stride <= 2; ++stride) {
        MPI_Datatype type = column(2, stride, MPI_INT);
        CHECK(get(window, 1, type, rank) == (stride == 1 ? MPI_SUCCESS : MPI_ERR_TYPE));
        MPI_Win_flush_all(window);
        MPI_Type_free(&type);
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

static void faulty(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    int64_t wide = 0;
    unsigned natural = 0;
    int one = 0, two[2] = {0, 0}, *pointer = two, position = 0;
    const float reals[2] = {0, 0};
    double grid[3][4] = {{0}};
    char bytes[7];
    Particle particles[2];
    const int counts[2] = {1, 1}, places[2] = {0, 2}, peer = 1 - rank;
    MPI_Request request;
    REFUSED(MPI_Bcast(&wide, 1, MPI_INT, 0, WORLD));
    REFUSED(MPI_Send(&natural, 1, MPI_INT, peer, 0, WORLD));
    REFUSED(MPI_Ssend(reals, 2, MPI_INT, peer, 0, WORLD));
    REFUSED(MPI_Recv(&pointer, 2, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE));
    REFUSED(MPI_Irecv(bytes, 1, MPI_DOUBLE, peer, 0, WORLD, &request));
    CHECK(request == MPI_REQUEST_NULL);
    REFUSED(MPI_Send_init(two, 9, MPI_BYTE, peer, 0, WORLD, &request));
    REFUSED(MPI_Sendrecv(two, 2, MPI_INT, peer, 0, &one, 2, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE));
    MPI_Datatype floats = column(3, 4, MPI_FLOAT), too_tall = column(4, 4, MPI_DOUBLE);
    MPI_Datatype particle = pair(MPI_INT, 0, MPI_DOUBLE, offsetof(Particle, mass));
    const MPI_Aint offsets[3] = {0, 4, 8};
    const MPI_Datatype members[3] = {MPI_INT, MPI_INT, MPI_INT};
    MPI_Datatype made = MPI_DATATYPE_NULL;
    REFUSED(MPI_Type_create_struct(3, counts, offsets, members, &made));
    REFUSED(MPI_Type_create_indexed_block(3, 1, places, MPI_INT, &made));
    CHECK(made == MPI_DATATYPE_NULL);
    OK(MPI_Type_create_struct(2, counts, offsets, members, &made));
    MPI_Type_free(&made);
    OK(MPI_Type_indexed(2, counts, places, MPI_INT, &made));
    MPI_Type_free(&made);
    REFUSED(MPI_Bcast(grid, 1, floats, 0, WORLD));
    REFUSED(MPI_Bcast(grid, 1, too_tall, 0, WORLD));
    REFUSED(MPI_Bcast(particles, 3, particle, 0, WORLD));
    MPI_Type_free(&floats);
    MPI_Type_free(&too_tall);
    MPI_Type_free(&particle);
    REFUSED(MPI_Allgather(two, 1, MPI_INT, &one, 1, MPI_INT, WORLD));
    REFUSED(MPI_Iallgatherv(&one, 1, MPI_INT, two, counts, places, MPI_INT, WORLD, &request));
    REFUSED(MPI_Allreduce(MPI_IN_PLACE, &wide, 1, MPI_DOUBLE, MPI_SUM, WORLD));
    REFUSED(MPI_Reduce_scatter(&one, two, counts, MPI_INT, MPI_SUM, WORLD));
    REFUSED(MPI_Pack(reals, 1, MPI_INT, bytes, 7, &position, WORLD));
    REFUSED(MPI_Unpack(bytes, 7, &position, &wide, 1, MPI_INT, WORLD));

    MPI_Win window;
    REFUSED(MPI_Win_create(two, 12, 4, MPI_INFO_NULL, WORLD, &window));
    MPI_Win_create(two, 8, 4, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    REFUSED(MPI_Put(reals, 1, MPI_INT, peer, 0, 1, MPI_INT, window));
    REFUSED(MPI_Compare_and_swap(&one, &position, &wide, MPI_INT, peer, 0, window));
    MPI_Win_free(&window);

    MPI_File file;
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    REFUSED(MPI_File_write_at(file, 0, reals, 1, MPI_DOUBLE, MPI_STATUS_IGNORE));
    MPI_File_close(&file);
}

// Only the root can see this fault, and the other rank must not be left waiting.
static void faulty_root(void) {
    int own = 0, all = 0;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK(MPI_Gather(&own, 1, MPI_INT, &all, 1, MPI_INT, 0, WORLD) != MPI_SUCCESS);
}

static void bytes_as_characters(void) {
    double value = 0;
    for (int i = 0; i < 3; ++i) OK(MPI_Bcast(&value, 8, MPI_CHAR, 0, WORLD));
}

static void mismatch(void) {
    int integer = 0;
    float real = 0;
    if (rank == 0) MPI_Send(&integer, 1, MPI_INT, 1, 0, WORLD);
    if (rank == 1) MPI_Recv(&real, 1, MPI_FLOAT, 0, 0, WORLD, MPI_STATUS_IGNORE);  // the mismatch
    meet(WORLD);
}

static void narrowed(void) {
    int64_t unknowns = 0;
    MPI_Bcast(&unknowns, 1, MPI_INT, 0, WORLD);
    CHECK(!"reached");
}

int main(int argc, char** argv) {
    const Scenario scenarios[] = {
        SCENARIO(legal),    SCENARIO(faulty),   SCENARIO(faulty_root), SCENARIO(bytes_as_characters),
        SCENARIO(changing), SCENARIO(mismatch), SCENARIO(narrowed)};
    return argc < 2 || run_scenarios(argv, scenarios, LENGTH(scenarios));
}
