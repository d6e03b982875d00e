// Sets each group call under the layer (MPI_x) beside the library's own (PMPI_x). Usage: groups SCENARIO...
#define _GNU_SOURCE
#include <dlfcn.h>
#include <malloc.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), fflush(stderr), abort()))

enum { MOST = 80 };
static int rank, size, handled;
static MPI_Group world;
static _Thread_local unsigned seed = 1;
static _Thread_local int searches;

// Counts the calls that may take the library quadratic time, whoever makes them.
#define SPY(name, parameters, ...)                                        \
    int name parameters {                                                 \
        ++searches;                                                       \
        return ((int(*) parameters)dlsym(RTLD_NEXT, #name))(__VA_ARGS__); \
    }
SPY(PMPI_Group_translate_ranks, (MPI_Group a, int n, const int* in, MPI_Group b, int* out), a, n, in, b, out)
SPY(PMPI_Group_compare, (MPI_Group a, MPI_Group b, int* out), a, b, out)
SPY(PMPI_Group_union, (MPI_Group a, MPI_Group b, MPI_Group* out), a, b, out)
SPY(PMPI_Group_intersection, (MPI_Group a, MPI_Group b, MPI_Group* out), a, b, out)
SPY(PMPI_Group_difference, (MPI_Group a, MPI_Group b, MPI_Group* out), a, b, out)

typedef int (*SetOperation)(MPI_Group, MPI_Group, MPI_Group*);
static const SetOperation layered[] = {MPI_Group_union, MPI_Group_intersection, MPI_Group_difference};
static const SetOperation plain[] = {PMPI_Group_union, PMPI_Group_intersection, PMPI_Group_difference};

static int below(int limit) { return rand_r(&seed) % limit; }

static int size_of(MPI_Group group) {
    int count = 0;
    MPI_Group_size(group, &count);
    return count;
}

static void free_group(MPI_Group group) {
    if (group != MPI_GROUP_EMPTY) MPI_Group_free(&group);
}

static void shuffle(int* ranks, int count) {
    for (int i = 0; i < count; ++i) {
        const int other = below(i + 1);
        if (other != i) ranks[i] = ranks[other];
        ranks[other] = i;
    }
}

// Returns how many searches the layer left to the library.
static int check_queries(MPI_Group a, MPI_Group b) {
    int ranks[MOST], ours[MOST], theirs[MOST], our_relation = -1, their_relation = -2;
    const int count = size_of(a) + 1, before = searches;
    shuffle(ranks, count - 1);
    ranks[count - 1] = MPI_PROC_NULL;
    CHECK(MPI_Group_translate_ranks(a, count, ranks, b, ours) == MPI_SUCCESS);
    CHECK(MPI_Group_compare(a, b, &our_relation) == MPI_SUCCESS);
    const int left = searches - before;
    PMPI_Group_translate_ranks(a, count, ranks, b, theirs);
    theirs[count - 1] = MPI_PROC_NULL;  // which some libraries get wrong if a group is empty
    PMPI_Group_compare(a, b, &their_relation);
    CHECK(memcmp(ours, theirs, count * sizeof(int)) == 0 && our_relation == their_relation);
    return left;
}

static MPI_Group checked_set_operation(int operation, MPI_Group a, MPI_Group b) {
    MPI_Group ours, theirs;
    int our_members[2 * MOST] = {0}, their_members[2 * MOST] = {0}, our_rank = -1, their_rank = -2;
    CHECK(layered[operation](a, b, &ours) == MPI_SUCCESS);
    plain[operation](a, b, &theirs);
    CHECK(size_of(ours) == size_of(theirs));
    for (int member = 0; member < size_of(ours); ++member) {
        PMPI_Group_translate_ranks(ours, 1, &member, theirs, &our_members[member]);
        PMPI_Group_translate_ranks(theirs, 1, &member, theirs, &their_members[member]);
    }
    CHECK(memcmp(our_members, their_members, sizeof our_members) == 0);
    MPI_Group_rank(ours, &our_rank);
    MPI_Group_rank(theirs, &their_rank);
    CHECK(our_rank == their_rank && (ours == MPI_GROUP_EMPTY) == (theirs == MPI_GROUP_EMPTY));
    MPI_Group_free(&theirs);
    return ours;
}

static MPI_Group random_subgroup(MPI_Group parent) {
    int ranks[MOST];
    const int whole = size_of(parent), count = below(3) ? whole - below(whole / 2 + 1) : below(whole + 1);
    const int way = whole == 0 ? -1 : below(6);
    int range[1][3] = {{whole - 1, 0, -1 - below(3)}};
    shuffle(ranks, whole);
    MPI_Group made = MPI_GROUP_EMPTY;
    if (way == 0 || way == 1) MPI_Group_incl(parent, count, ranks, &made);
    if (way == 2) PMPI_Group_incl(parent, count, ranks, &made);
    if (way == 3) MPI_Group_excl(parent, whole - count, ranks, &made);
    if (way == 4) MPI_Group_range_incl(parent, 1, range, &made);
    if (way == 5) MPI_Group_range_excl(parent, 1, range, &made);
    return made;
}

// Groups come and go, also behind the layer's back, so that handles are reused all the time.
static void* churn(void* root_handle) {
    enum { KEPT = 5 };
    const MPI_Group root = *(MPI_Group*)root_handle;
    MPI_Group kept[KEPT];
    for (int i = 0; i < KEPT; ++i) kept[i] = random_subgroup(root);
    for (int step = 0; step < 3000; ++step) {
        MPI_Group a = kept[below(KEPT)], b = below(6) ? kept[below(KEPT)] : world;
        check_queries(a, b);
        check_queries(b, a);
        MPI_Group made = below(2) ? checked_set_operation(below(3), a, b) : random_subgroup(below(3) ? root : a);
        MPI_Group* old = &kept[below(KEPT)];
        if (*old != MPI_GROUP_EMPTY) (below(2) ? MPI_Group_free : PMPI_Group_free)(old);
        *old = made;
    }
    for (int i = 0; i < KEPT; ++i) free_group(kept[i]);
    return NULL;
}

static void* churn_in_thread(void* number) {
    seed = 10 + (unsigned)(size_t)number;
    return churn(&world);
}

static void threads(void) {
    pthread_t running[3];
    for (size_t i = 0; i < 3; ++i) pthread_create(&running[i], NULL, churn_in_thread, (void*)i);
    for (size_t i = 0; i < 3; ++i) pthread_join(running[i], NULL);
}

// So many at once that the layer's table grows, and entries move when others are freed.
static void crowd(void) {
    enum { KEPT = 700 };
    MPI_Group kept[KEPT];
    for (int step = 0; step < 4 * KEPT; ++step) {
        const int place = step < KEPT ? step : below(KEPT);
        int ranks[MOST];
        if (step >= KEPT) MPI_Group_free(&kept[place]);
        shuffle(ranks, size);
        MPI_Group_incl(world, 1 + below(4), ranks, &kept[place]);
    }
    for (int i = 0; i < KEPT; ++i) {
        CHECK(check_queries(kept[i], kept[KEPT - 1]) <= (i == KEPT - 1));
        MPI_Group_free(&kept[i]);
    }
}

static void memory(void) {
    churn(&world);
    const size_t before = mallinfo2().uordblks;
    churn(&world);
    CHECK(mallinfo2().uordblks < before + 20000);
}

static void count_error(MPI_Comm* comm, int* code, ...) { ++handled; }

#define SAME_ERROR(call, ...)                                                 \
    do {                                                                      \
        int ours = -1, theirs = -2;                                           \
        out[0] = handled = 0;                                                 \
        MPI_Error_class(call(__VA_ARGS__), &ours);                            \
        const int our_handled = handled, our_out = out[0];                    \
        out[0] = handled = 0;                                                 \
        MPI_Error_class(P##call(__VA_ARGS__), &theirs);                       \
        CHECK(ours == theirs && our_handled == handled && our_out == out[0]); \
    } while (0)

static void errors(void) {
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    int out[MOST], ranks[MOST], null[] = {MPI_PROC_NULL};
    MPI_Group group, made;
    shuffle(ranks, size);
    MPI_Group_incl(world, size, ranks, &group);
    SAME_ERROR(MPI_Group_translate_ranks, MPI_GROUP_NULL, 1, ranks, group, out);
    CHECK(handled == 1);
    SAME_ERROR(MPI_Group_translate_ranks, group, 1, ranks, MPI_GROUP_NULL, out);
    SAME_ERROR(MPI_Group_translate_ranks, group, -1, ranks, world, out);
    SAME_ERROR(MPI_Group_translate_ranks, group, 0, NULL, world, NULL);
    SAME_ERROR(MPI_Group_compare, group, MPI_GROUP_NULL, out);
    SAME_ERROR(MPI_Comm_compare, MPI_COMM_WORLD, MPI_COMM_NULL, out);
    SAME_ERROR(MPI_Group_union, group, MPI_GROUP_NULL, &made);
    SAME_ERROR(MPI_Group_difference, MPI_GROUP_NULL, group, &made);
    SAME_ERROR(MPI_Group_incl, group, 1, null, &made);
    made = MPI_GROUP_NULL;
    SAME_ERROR(MPI_Group_free, &made);
#ifdef OPEN_MPI
    // MPICH overwrites the aliased input with MPI_UNDEFINED, and then reads out of bounds.
    SAME_ERROR(MPI_Group_translate_ranks, group, 1, out, world, out);
    SAME_ERROR(MPI_Group_translate_ranks, group, 1, NULL, world, out);
    SAME_ERROR(MPI_Group_compare, group, world, NULL);
    SAME_ERROR(MPI_Group_intersection, group, world, NULL);
#else  // Open MPI reads out of bounds
    SAME_ERROR(MPI_Group_translate_ranks, group, 2, ((int[]){1, size}), world, out);
#endif
    ranks[0] = ranks[1];
    if (MPI_Group_incl(world, size, ranks, &made) == MPI_SUCCESS) {  // Open MPI allows the repetition
        check_queries(made, world);
        check_queries(world, made);
        for (int operation = 0; operation < 3; ++operation) free_group(checked_set_operation(operation, world, made));
        MPI_Group_free(&made);
    }
    MPI_Group_free(&group);
    MPI_Errhandler_free(&handler);
}

static void check_communicator(MPI_Comm comm, int (*get_group)(MPI_Comm, MPI_Group*)) {
    MPI_Group group;
    int ours = -1, theirs = -2;
    get_group(comm, &group);
    CHECK(check_queries(group, world) == 0 || size < 64);
    MPI_Comm_compare(comm, MPI_COMM_WORLD, &ours);
    PMPI_Comm_compare(comm, MPI_COMM_WORLD, &theirs);
    CHECK(ours == theirs);
    MPI_Group_free(&group);
}

// Even the first call on a large communicator's group leaves no search to the library.
static void communicators(void) {
    MPI_Comm mixed, copy, part, inter, merged, created;
    MPI_Group group, reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, rank * 37 % 67, &mixed);
    MPI_Comm_group(mixed, &group);
    MPI_Comm_dup(mixed, &copy);
    check_communicator(copy, MPI_Comm_group);
    MPI_Comm_free(&copy);
    CHECK(check_queries(group, world) == 0 || size < 64);
    MPI_Group_range_incl(group, 1, (int[][3]){{size - 1, 0, -1}}, &reversed);
    const int before_making = searches;
    MPI_Comm_create_group(mixed, reversed, 0, &created);
    MPI_Barrier(created);
    CHECK(searches == before_making || size < 64);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 3 == 0, rank < 2 ? -size : -rank, &part);
    MPI_Intercomm_create(part, 0, MPI_COMM_WORLD, rank % 3 == 0, 0, &inter);
    MPI_Intercomm_merge(inter, rank % 3 == 0, &merged);
    check_communicator(created, MPI_Comm_group);
    check_communicator(inter, MPI_Comm_group);
    check_communicator(inter, MPI_Comm_remote_group);
    check_communicator(merged, MPI_Comm_group);
#ifdef OPEN_MPI
    const int before = searches;
    for (int operation = 0; operation < 3; ++operation) {
        MPI_Group result;
        layered[operation](group, world, &result);
        free_group(result);
    }
    CHECK(searches == before || size < 64);
#endif
    MPI_Group_free(&reversed);
    MPI_Group_free(&group);
    MPI_Comm_free(&merged);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&part);
    MPI_Comm_free(&created);
    MPI_Comm_free(&mixed);
}

// A group that the layer did not see made is indexed once the library has worked on it for long enough.
static void unseen(void) {
    int ranks[MOST];
    MPI_Group group;
    shuffle(ranks, size);
    PMPI_Group_incl(world, size, ranks, &group);
    check_queries(group, MPI_GROUP_EMPTY);
    check_queries(MPI_GROUP_EMPTY, group);
    for (int call = 0; call < 3; ++call) check_queries(group, world);
    CHECK(check_queries(group, world) == 0);
    MPI_Group_free(&group);
}

// One side is all of one world, and a few members of the other are not. Both must see that they cannot agree.
static void face_mixed_group(MPI_Comm merged) {
    int place = 0, total = 0, sum = 0;
    MPI_Comm side, inter;
    MPI_Comm_rank(merged, &place);
    MPI_Comm_size(merged, &total);
    const int second = place > 1, count = second ? total - 2 : 2;
    MPI_Comm_split(merged, second, place, &side);
    if (!second) {  // made from the world, so that the layer knows it
        MPI_Group pair;
        MPI_Comm_free(&side);
        MPI_Group_incl(world, 2, (int[]){0, 1}, &pair);
        MPI_Comm_create_group(MPI_COMM_WORLD, pair, 0, &side);
        MPI_Group_free(&pair);
    }
    MPI_Intercomm_create(side, 0, merged, second ? 0 : 2, 0, &inter);
    MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, inter);
    CHECK(sum == total - count);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&side);
}

static void strangers(char* program) {
    MPI_Comm inter, merged;
    MPI_Group everyone;
    MPI_Comm_get_parent(&inter);
    const int spawned = inter != MPI_COMM_NULL;
    if (!spawned) {
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
        if (MPI_Comm_spawn(program, (char*[]){"strangers", NULL}, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter,
                           MPI_ERRCODES_IGNORE) != MPI_SUCCESS) {
            puts("cannot spawn");
            return;
        }
    }
    MPI_Intercomm_merge(inter, spawned, &merged);
    MPI_Comm_group(merged, &everyone);
    if (rank == 0 && !spawned) churn(&everyone);  // the spawned processes run without the layer
    face_mixed_group(merged);
    MPI_Group_free(&everyone);
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&inter);
}

int main(int argc, char** argv) {
    int level = strcmp(argv[1], "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(&argc, &argv, level, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    for (char** name = argv + 1; *name != NULL; ++name) {
        if (strcmp(*name, "communicators") == 0) communicators();
        if (strcmp(*name, "strangers") == 0) strangers(argv[0]);
        if (rank != 1) continue;
        if (strcmp(*name, "threads") == 0) threads();
        if (strcmp(*name, "crowd") == 0) crowd();
        if (strcmp(*name, "memory") == 0) memory();
        if (strcmp(*name, "unseen") == 0) unseen();
        if (strcmp(*name, "errors") == 0) errors();
        printf("%s done\n", *name);
    }
    MPI_Group_free(&world);
    return MPI_Finalize();
}
