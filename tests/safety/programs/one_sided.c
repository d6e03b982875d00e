// One-sided calls on two ranks. Each rank's target is the other.
#include "support.h"

// Each must draw one finding of that check on each rank.
#define REFUSED(check, error_class, call) CHECK(class_of(call) == (error_class))
#define EPOCH(call) REFUSED("invalid-argument.epoch", MPI_ERR_RMA_SYNC, call)
#define OK(call) CHECK((call) == MPI_SUCCESS)
#define PEER (1 - rank)

static int data[64], result[64], handled;
static int* memory;

// Rank 0 has 8 ints, counted in ints; rank 1 has 16, counted in bytes.
static MPI_Win uneven(int (*allocate)(MPI_Aint, int, MPI_Info, MPI_Comm, void*, MPI_Win*)) {
    MPI_Win window;
    OK(allocate(32 << rank, rank == 0 ? 4 : 1, MPI_INFO_NULL, WORLD, &memory, &window));
    memset(memory, 0, 32 << rank);
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    meet(WORLD);
    return window;
}

static MPI_Aint last_int(void) { return PEER == 0 ? 7 : 60; }

static int put(MPI_Win window) { return MPI_Put(data, 1, MPI_INT, PEER, 0, 1, MPI_INT, window); }

static MPI_Group group_of(int member) {
    MPI_Group all, one;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 1, &member, &one);
    MPI_Group_free(&all);
    return one;
}

static MPI_Datatype every(int stride) {
    MPI_Datatype type;
    MPI_Type_vector(2, 1, stride, MPI_INT, &type);
    return committed(type);
}

static MPI_Aint attach_and_exchange(MPI_Win window, int* region, MPI_Aint bytes) {
    MPI_Aint own, other;
    OK(MPI_Win_attach(window, region, bytes));
    MPI_Get_address(region, &own);
    MPI_Sendrecv(&own, 1, MPI_AINT, PEER, 0, &other, 1, MPI_AINT, PEER, 0, WORLD, MPI_STATUS_IGNORE);
    return other;
}

static void legal_epochs(void) {
    MPI_Win window = uneven(MPI_Win_allocate);
    MPI_Group peer = group_of(PEER);
    MPI_Datatype backwards = every(-1);
    MPI_Request request;
    data[0] = 5 + rank;
    OK(MPI_Win_fence(MPI_MODE_NOPRECEDE, window));
    OK(MPI_Put(data, 1, MPI_INT, PEER, last_int(), 1, MPI_INT, window));
    OK(MPI_Put(data, 0, MPI_INT, PEER, 1000, 0, MPI_INT, window));
    OK(MPI_Put(data, 99, MPI_INT, MPI_PROC_NULL, 1000, 99, MPI_INT, window));
    OK(MPI_Win_fence(0, window));
    CHECK(memory[(8 << rank) - 1] == 5 + PEER);

    // A fence that no access follows opens no epoch.
    OK(MPI_Win_lock(MPI_LOCK_SHARED, PEER, 0, window));
    OK(MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, window));
    OK(MPI_Rget(result, 2, MPI_INT, PEER, last_int(), 1, backwards, window, &request));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    OK(MPI_Win_unlock(rank, window));
    OK(MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, result, 1, MPI_INT, PEER, 0, 1, MPI_INT, MPI_NO_OP, window));
    OK(MPI_Win_flush(PEER, window));
    OK(MPI_Win_unlock(PEER, window));
    meet(WORLD);

    OK(MPI_Win_post(peer, 0, window));
    OK(MPI_Win_start(peer, 0, window));
    OK(put(window));
    OK(MPI_Win_complete(window));
    for (int done = 0; !done; sched_yield()) OK(MPI_Win_test(window, &done));
    meet(WORLD);

    OK(MPI_Win_lock_all(0, window));
    OK(MPI_Fetch_and_op(data, result, MPI_INT, PEER, 0, MPI_SUM, window));
    OK(MPI_Win_unlock_all(window));
    CHECK(result[0] == 5 + rank);
    OK(MPI_Win_free(&window));
    MPI_Group_free(&peer);
    MPI_Type_free(&backwards);
}

// More regions than the layer lists.
static void many_attachments(void) {
    static int regions[150][1024];
    MPI_Win windows[5];
    MPI_Aint last = 0;
    for (int i = 0; i < LENGTH(regions); ++i) {
        if (i % 30 == 0) MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &windows[i / 30]);
        last = attach_and_exchange(windows[i / 30], regions[i], 4);
    }
    OK(MPI_Win_fence(0, windows[4]));
    OK(MPI_Put(data, 1, MPI_INT, PEER, last, 1, MPI_INT, windows[4]));
    OK(MPI_Win_fence(0, windows[4]));
    for (int i = 0; i < LENGTH(regions); ++i) OK(MPI_Win_detach(windows[i / 30], regions[i]));
    for (int i = 0; i < LENGTH(windows); ++i) MPI_Win_free(&windows[i]);
}

static void legal(void) {
    legal_epochs();
    many_attachments();
}

static void faulty_accesses(MPI_Win window) {
    MPI_Datatype wide = every(16);
    MPI_Datatype uncommitted, doubled = every(0);
    MPI_Request request;
    MPI_Type_contiguous(1, MPI_INT, &uncommitted);
    MPI_Win_fence(0, window);
    OK(put(window));  // most of what follows differs from this in one argument
    MPI_Irecv(data + 1, 1, MPI_INT, PEER, 0, WORLD, &request);
    MPI_Send(data, 1, MPI_INT, PEER, 0, WORLD);
    flush_messages();
    REFUSED("buffer-overlap", MPI_ERR_BUFFER, MPI_Put(data + 1, 1, MPI_INT, PEER, 0, 1, MPI_INT, window));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    REFUSED("buffer-overlap", MPI_ERR_BUFFER, MPI_Put(data, 2, MPI_INT, PEER, 0, 1, doubled, window));
    REFUSED("invalid-argument", MPI_ERR_TYPE, MPI_Put(data, 1, MPI_INT, PEER, 0, 1, uncommitted, window));
    REFUSED("invalid-argument", MPI_ERR_OP, MPI_Accumulate(data, 1, MPI_FLOAT, PEER, 0, 1, MPI_FLOAT, MPI_BOR, window));
    REFUSED("type-mismatch", MPI_ERR_TYPE, MPI_Put(data, 2, MPI_INT, PEER, 0, 2, MPI_FLOAT, window));
    REFUSED("truncation", MPI_ERR_TRUNCATE, MPI_Put(data, 3, MPI_INT, PEER, 0, 2, MPI_INT, window));
    REFUSED("truncation", MPI_ERR_TRUNCATE, MPI_Get(result, 0, MPI_INT, PEER, 0, 2, MPI_INT, window));
    REFUSED("type-mismatch", MPI_ERR_TYPE,
            MPI_Get_accumulate(data, 1, MPI_INT, result, 1, MPI_FLOAT, PEER, 0, 1, MPI_INT, MPI_SUM, window));
    REFUSED("invalid-argument.range", MPI_ERR_RMA_RANGE,
            MPI_Put(data, 1, MPI_INT, PEER, last_int() + 1, 1, MPI_INT, window));
    REFUSED("invalid-argument.range", MPI_ERR_RMA_RANGE, MPI_Get(result, 2, MPI_INT, PEER, 0, 1, wide, window));
    REFUSED("invalid-argument", MPI_ERR_DISP, MPI_Put(data, 1, MPI_INT, PEER, -1, 1, MPI_INT, window));
    REFUSED("invalid-argument", MPI_ERR_RANK, MPI_Put(data, 1, MPI_INT, 2, 0, 1, MPI_INT, window));
    REFUSED("invalid-argument", MPI_ERR_COUNT, MPI_Put(data, -1, MPI_INT, PEER, 0, 1, MPI_INT, window));
    REFUSED("invalid-argument", MPI_ERR_BUFFER, MPI_Get(NULL, 1, MPI_INT, PEER, 0, 1, MPI_INT, window));
    REFUSED("invalid-argument", MPI_ERR_TYPE, MPI_Put(data, 1, MPI_INT, PEER, 0, 1, MPI_DATATYPE_NULL, window));
    REFUSED("invalid-argument", MPI_ERR_TYPE, MPI_Compare_and_swap(data, data, result, MPI_FLOAT, PEER, 0, window));
    REFUSED("invalid-argument", MPI_ERR_OP, MPI_Accumulate(data, 1, MPI_INT, PEER, 0, 1, MPI_INT, MPI_NO_OP, window));
    REFUSED("invalid-argument", MPI_ERR_ASSERT, MPI_Win_fence(MPI_MODE_NOCHECK, window));
    REFUSED("invalid-argument", MPI_ERR_LOCKTYPE, MPI_Win_lock(-77, PEER, 0, window));
    REFUSED("invalid-argument", MPI_ERR_RMA_FLAVOR, MPI_Win_attach(window, data, 4));
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    EPOCH(MPI_Put(data, 1, MPI_INT, PEER, 0, 1, MPI_INT, window));
    MPI_Type_free(&wide);
    MPI_Type_free(&doubled);
    MPI_Type_free(&uncommitted);
}

static void faulty_epochs(MPI_Win window) {
    MPI_Request request;
    EPOCH(MPI_Win_unlock(PEER, window));
    EPOCH(MPI_Win_unlock_all(window));
    EPOCH(MPI_Win_flush_all(window));
    EPOCH(MPI_Win_complete(window));
    EPOCH(MPI_Win_wait(window));
    OK(MPI_Win_fence(0, window));
    OK(put(window));
    EPOCH(MPI_Rput(data, 1, MPI_INT, PEER, 0, 1, MPI_INT, window, &request));
    EPOCH(MPI_Win_lock_all(0, window));
    EPOCH(MPI_Win_fence(MPI_MODE_NOPRECEDE, window));
    EPOCH(MPI_Win_free(&window));
    OK(MPI_Win_fence(0, window));
    OK(MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, window));
    EPOCH(MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, window));
    EPOCH(MPI_Get(result, 1, MPI_INT, PEER, 0, 1, MPI_INT, window));
    EPOCH(MPI_Win_fence(0, window));
    OK(MPI_Win_unlock(rank, window));
    OK(MPI_Win_start(MPI_GROUP_EMPTY, 0, window));
    EPOCH(MPI_Get(result, 1, MPI_INT, PEER, 0, 1, MPI_INT, window));
    OK(MPI_Win_complete(window));
}

static void faulty_attachments(void) {
    MPI_Win window;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    const MPI_Aint address = attach_and_exchange(window, result, 8);
    MPI_Win_fence(0, window);
    OK(MPI_Put(data, 2, MPI_INT, PEER, address, 2, MPI_INT, window));
    REFUSED("invalid-argument.range", MPI_ERR_RMA_RANGE, MPI_Put(data, 3, MPI_INT, PEER, address, 3, MPI_INT, window));
    MPI_Win_fence(0, window);
    MPI_Win_detach(window, result);
    meet(WORLD);
    REFUSED("invalid-argument.range", MPI_ERR_RMA_RANGE, MPI_Put(data, 1, MPI_INT, PEER, address, 1, MPI_INT, window));
    MPI_Win_free(&window);
}

static void faulty(void) {
    MPI_Win window = uneven(MPI_Win_allocate_shared);
    faulty_accesses(window);
    faulty_epochs(window);
    MPI_Win_free(&window);
    faulty_attachments();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    REFUSED("invalid-argument", MPI_ERR_SIZE, MPI_Win_create(data, -1, 1, MPI_INFO_NULL, WORLD, &window));
    REFUSED("invalid-argument", MPI_ERR_DISP, MPI_Win_allocate(8, 0, MPI_INFO_NULL, WORLD, &memory, &window));
}

// The layer asks for the window's group in MPI_Win_start, and the program may get that handle again.
static void groups_after_epochs(void) {
    MPI_Group world, other, own;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_excl(world, 1, &rank, &other);
    for (int time = 0; time < 3; ++time) {
        MPI_Comm reversed;
        MPI_Win window;
        MPI_Comm_split(WORLD, 0, -rank, &reversed);
        MPI_Win_create(&(int){0}, sizeof(int), 1, MPI_INFO_NULL, reversed, &window);
        MPI_Win_post(other, 0, window);
        MPI_Win_start(other, 0, window);
        MPI_Win_complete(window);
        MPI_Win_wait(window);
        MPI_Win_free(&window);
        MPI_Comm_free(&reversed);
        int world_rank = -1;
        MPI_Group_difference(world, other, &own);
        MPI_Group_translate_ranks(own, 1, &(int){0}, world, &world_rank);
        CHECK(world_rank == rank);
        MPI_Group_free(&own);
        MPI_Group_incl(world, 1, &rank, &own);
        MPI_Group_free(&own);
    }
    MPI_Group_free(&other);
    MPI_Group_free(&world);
}

static void leak(void) {
    MPI_Win window;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
}

static void handle(MPI_Win* window, int* code, ...) { handled += *window != MPI_WIN_NULL && *code == MPI_ERR_RMA_SYNC; }

static void handlers(void) {
    MPI_Win window = uneven(MPI_Win_allocate);
    MPI_Errhandler handler;
    MPI_Win_create_errhandler(handle, &handler);
    MPI_Win_set_errhandler(window, handler);
    CHECK(put(window) == MPI_ERR_RMA_SYNC && handled == 1);
    meet(WORLD);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Win_set_errhandler(window, MPI_ERRORS_ARE_FATAL);
    put(window);
    CHECK(!"reached");
}

#ifdef OWN_WRAPPER
int MPI_Win_fence(int assertion, MPI_Win window) { return PMPI_Win_fence(assertion, window); }
#endif

int main(int argc, char** argv) {
    const Scenario scenarios[] = {SCENARIO(legal), SCENARIO(faulty), SCENARIO(groups_after_epochs), SCENARIO(leak),
                                  SCENARIO(handlers)};
    return argc < 2 || run_scenarios(argv, scenarios, LENGTH(scenarios));
}
