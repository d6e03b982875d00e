// Datatypes that nest very deep or hold 2^40 elements, on a thread with a small stack. A layer that walked them
// element by element would never end.
#include "../../safety/programs/support.h"
//
#include <pthread.h>
#include <sys/mman.h>

enum { DEPTH = 2000, STACK = 512 << 10, MEBI = 1 << 20 };

static void* data;  // room for the longest type, of which only the start is touched

static MPI_Datatype replace(MPI_Datatype old, MPI_Datatype made) {
    if (old != MPI_INT) MPI_Type_free(&old);
    return made;
}

static MPI_Datatype pair(MPI_Datatype first, MPI_Datatype second, MPI_Aint gap) {
    MPI_Aint start, extent;
    MPI_Datatype made;
    MPI_Type_get_extent(first, &start, &extent);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, extent + gap}, (MPI_Datatype[]){first, second}, &made);
    return made;
}

static MPI_Datatype vector(int count, int stride, MPI_Datatype item) {
    MPI_Datatype made;
    MPI_Type_vector(count, 1, stride, item, &made);
    return replace(item, made);
}

// Rank 1 receives one `sent` as the start of a `type`, and gives the class of the error.
static int receive_start_of(MPI_Datatype type, MPI_Datatype sent) {
    MPI_Request request;
    if (rank == 0) return class_of(MPI_Send(data, 1, sent, 1, 0, WORLD));
    CHECK(MPI_Irecv(data, 1, type, 0, 0, WORLD, &request) == MPI_SUCCESS);
    return class_of(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

// Every such type starts with an int.
static void use(MPI_Datatype type, int fits_in_memory) {
    MPI_Type_commit(&type);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    int nothing = 0;
    CHECK(MPI_Bcast(&nothing, 0, type, 0, WORLD) == MPI_SUCCESS);
    CHECK(MPI_Sendrecv_replace(&nothing, 0, type, 1 - rank, 0, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    if (fits_in_memory) CHECK(receive_start_of(type, type) == MPI_SUCCESS);
    const int legal = receive_start_of(type, MPI_INT), wrong = receive_start_of(type, MPI_FLOAT);
    if (rank == 1)
        printf("%s: an int is %s, a float is %s\n", doing, legal ? "refused" : "taken", wrong ? "refused" : "taken");
    MPI_Type_free(&type);
}

static void deep_vectors(void) {
    MPI_Datatype type = MPI_INT;
    for (int level = 0; level < DEPTH; ++level) type = vector(level % 500 == 0 ? 2 : 1, 2, type);
    use(type, 1);
}

static void nest_structs(int depth) {
    MPI_Datatype type = MPI_INT;
    for (int level = 0; level < depth; ++level) type = replace(type, pair(type, level % 2 ? MPI_INT : MPI_FLOAT, 4));
    use(type, 1);
}

static void deep_structs(void) { nest_structs(490); }

static void deeper_structs(void) { nest_structs(700); }

static void long_dense(void) { use(vector(MEBI, 1, vector(MEBI, 1, MPI_INT)), 0); }

static void long_strided(void) { use(vector(MEBI, 2, vector(MEBI, 2, MPI_INT)), 0); }

static void long_mixed(void) { use(vector(MEBI / 2, 1, vector(MEBI, 1, pair(MPI_INT, MPI_FLOAT, 4))), 0); }

// A tree of 2^40 leaves, of which each level is one type used twice.
static void doubled_structs(void) {
    MPI_Datatype type = MPI_INT;
    for (int level = 0; level < 40; ++level) type = replace(type, pair(type, type, 0));
    use(type, 0);
}

static void* run(void* argv) {
    const Scenario all[] = {SCENARIO(deep_vectors),   SCENARIO(deep_structs), SCENARIO(deeper_structs),
                            SCENARIO(long_dense),     SCENARIO(long_strided), SCENARIO(long_mixed),
                            SCENARIO(doubled_structs)};
    run_scenarios(argv, all, LENGTH(all));
    return NULL;
}

int main(int argc, char** argv) {
    pthread_attr_t small;
    pthread_t thread;
    data = mmap(NULL, 1UL << 44, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED) return puts("no address space"), 0;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, getenv("MPISAFE_TEST_SANITIZER_RUNTIME") != NULL ? 16 * STACK : STACK);
    CHECK(argc <= 2 && pthread_create(&thread, &small, run, argv) == 0);
    return pthread_join(thread, NULL);
}
