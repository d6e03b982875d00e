// Legal programs that start, or meet other jobs, in the way that the first argument says.
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static const char* scenario;

static int is_scenario(const char* name) { return strcmp(scenario, name) == 0; }

static void print_sum(MPI_Comm communicator) {
    int one = 1, sum = 0, rank = 0;
    MPI_Comm_rank(communicator, &rank);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, communicator);
    if (rank == 0) printf("sum %d\n", sum);
}

static void merge_and_disconnect(MPI_Comm other_job, int high) {
    MPI_Comm both;
    MPI_Intercomm_merge(other_job, high, &both);
    print_sum(both);
    MPI_Comm_free(&both);
    MPI_Comm_disconnect(&other_job);
}

static void use_session(void) {
#ifdef MPI_SESSION_NULL
    MPI_Session session;
    MPI_Group group;
    MPI_Comm all;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &all);
    print_sum(all);
    MPI_Comm_free(&all);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
#endif
}

static void connect_halves(int rank) {
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm other;
    if (rank == 0) MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, sizeof port, MPI_CHAR, 0, MPI_COMM_WORLD);
    (rank == 0 ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other);
    merge_and_disconnect(other, rank);
    if (rank == 0) MPI_Close_port(port);
}

int main(int argc, char** argv) {
    scenario = argv[1];
    if (is_scenario("session")) return use_session(), 0;
    MPI_Init(&argc, &argv);
    int rank = 0;
    MPI_Comm other;
    MPI_Request request;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (is_scenario("session-too")) use_session();
    if (is_scenario("sum")) print_sum(MPI_COMM_WORLD);
    if (is_scenario("unknown-communicator"))
        PMPI_Comm_dup(MPI_COMM_WORLD, &other), print_sum(other), PMPI_Comm_free(&other);
    if (is_scenario("dup")) MPI_Comm_dup(MPI_COMM_WORLD, &other);
    if (is_scenario("ibarrier")) MPI_Ibarrier(MPI_COMM_WORLD, &request), MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (is_scenario("connect")) connect_halves(rank);
    if (is_scenario("child")) MPI_Comm_get_parent(&other), merge_and_disconnect(other, 1);
    if (is_scenario("spawn")) {
        MPI_Comm_spawn(argv[2], argv + 3, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
        merge_and_disconnect(other, 0);
    }
    return MPI_Finalize();
}
