// One invalid argument of a call that creates, queries or frees an object.
#include <array>

#include "conformance/cases/argument/invalid.hpp"
#include "conformance/runner/communicators.hpp"
#include "conformance/runner/error_case.hpp"

namespace mpisafe::conformance {
namespace {

struct Misuse {
    std::string id;
    std::string function;
    std::string invalid;  // describes the erroneous argument
    std::string valid;    // describes the argument of the control case
    std::string section;
    std::string expected_class;
    void (*body)(Run&);
};

// Storage for an output handle, which `run` frees.
template <class Handle>
Handle* allocate_handle(Run& run, int (*free)(Handle*)) {
    Handle& handle = run.keep_alive(Handle{});
    run.add_cleanup([&handle, free] { event_log::end_call(free(&handle)); });
    return &handle;
}
MPI_Datatype* allocate_type(Run& run) { return allocate_handle(run, MPI_Type_free); }
MPI_Group* allocate_group(Run& run) { return allocate_handle(run, MPI_Group_free); }
MPI_Comm* allocate_comm(Run& run) { return allocate_handle(run, MPI_Comm_free); }
int* allocate_int(Run& run) { return &run.keep_alive(0); }
const int* make_int_array(Run& run, int first, int second) { return run.keep_alive(std::array{first, second}).data(); }

// Returns a copy of `*handle`, and frees the original only in the erroneous case.
template <class Handle>
Handle copy_and_free(Run& run, Handle* handle, int (*free)(Handle*)) {
    Handle copy = *handle;
    if (run.is_erroneous()) event_log::end_call(free(handle));
    return copy;
}

void do_nothing(void*, void*, int*, MPI_Datatype*) {}

// Rank 0 puts one int into rank 1's window of four.
void put_int(Run& run, int target, MPI_Aint displacement) {
    MPI_Win window = MPI_WIN_NULL;
    if (!CALL(MPI_Win_create, run.make_buffer(int_type, 4).data(), 4 * sizeof(int), sizeof(int), MPI_INFO_NULL,
              run.comm(), &window))
        return;
    CALL(MPI_Win_set_errhandler, window, MPI_ERRORS_RETURN);
    CALL(MPI_Win_fence, 0, window);
    if (run.rank() == 0) CALL(MPI_Put, allocate_int(run), 1, MPI_INT, target, displacement, 1, MPI_INT, window);
    CALL(MPI_Win_fence, 0, window);
    CALL(MPI_Win_free, &window);
}

std::vector<Misuse> list_misuses() {
    return {
        {"datatype/negative-count", "MPI_Type_contiguous", "a count of -1", "a count of 0", "5.1.2", "MPI_ERR_COUNT",
         [](Run& r) { CALL(MPI_Type_contiguous, select_value(r, -1, 0), MPI_INT, allocate_type(r)); }},
        {"datatype/negative-block", "MPI_Type_vector", "a block length of -1", "a stride of -1", "5.1.2", "MPI_ERR_ARG",
         [](Run& r) {
             CALL(MPI_Type_vector, 2, select_value(r, -1, 1), select_value(r, 1, -1), MPI_INT, allocate_type(r));
         }},
        {"datatype/null-type", "MPI_Type_contiguous", "MPI_DATATYPE_NULL", "an uncommitted datatype", "2.5.1 and 5.1.2",
         "MPI_ERR_TYPE",
         [](Run& r) {
             CALL(MPI_Type_contiguous, 2, select_value(r, MPI_DATATYPE_NULL, make_uncommitted_type(r)),
                  allocate_type(r));
         }},
        {"datatype/subarray-outside", "MPI_Type_create_subarray", "a block that ends outside the array",
         "a block that ends with the array", "5.1.3", "MPI_ERR_ARG",
         [](Run& r) {
             CALL(MPI_Type_create_subarray, 2, make_int_array(r, 4, 4), make_int_array(r, 2, 2),
                  make_int_array(r, 0, select_value(r, 3, 2)), MPI_ORDER_C, MPI_INT, allocate_type(r));
         }},
        {"datatype/free-predefined", "MPI_Type_free", "MPI_INT", "a duplicate of MPI_INT", "2.5.1 and 5.1.9",
         "MPI_ERR_TYPE",
         [](Run& r) {
             MPI_Datatype type = MPI_INT;
             if (!r.is_erroneous()) CALL(MPI_Type_dup, MPI_INT, &type);
             CALL(MPI_Type_free, &type);
         }},
        {"group/rank-too-high", "MPI_Group_incl", "a rank equal to the group's size", "the highest rank", "7.3.2",
         "MPI_ERR_RANK",
         [](Run& r) {
             CALL(MPI_Group_incl, make_group(r, {0, 1}), 2, make_int_array(r, 0, select_value(r, 2, 1)),
                  allocate_group(r));
         }},
        {"group/repeated-rank", "MPI_Group_incl", "one rank twice", "two ranks in reverse", "7.3.2", "MPI_ERR_RANK",
         [](Run& r) {
             CALL(MPI_Group_incl, make_group(r, {0, 1}), 2, make_int_array(r, 1, select_value(r, 1, 0)),
                  allocate_group(r));
         }},
        {"group/zero-stride", "MPI_Group_range_incl", "a stride of 0", "a stride of 1", "7.3.2", "MPI_ERR_ARG",
         [](Run& r) {
             int range[1][3]{{0, 1, select_value(r, 0, 1)}};  // NOLINT(modernize-avoid-c-arrays): the type is MPI's
             CALL(MPI_Group_range_incl, make_group(r, {0, 1}), 1, range, allocate_group(r));
         }},
        {"group/null-group", "MPI_Group_size", "MPI_GROUP_NULL", "MPI_GROUP_EMPTY", "2.5.1 and 7.3.1", "MPI_ERR_GROUP",
         [](Run& r) { CALL(MPI_Group_size, select_value(r, MPI_GROUP_NULL, MPI_GROUP_EMPTY), allocate_int(r)); }},
        {"communicator/negative-colour", "MPI_Comm_split", "a colour of -77", "a key of -77", "7.4.2", "MPI_ERR_ARG",
         [](Run& r) {
             CALL(MPI_Comm_split, r.comm(), select_value(r, -77, 0), select_value(r, 0, -77), allocate_comm(r));
         }},
        {"communicator/null-group", "MPI_Comm_create", "MPI_GROUP_NULL", "the whole group", "2.5.1 and 7.4.2",
         "MPI_ERR_GROUP",
         [](Run& r) {
             CALL(MPI_Comm_create, r.comm(), select_value(r, MPI_GROUP_NULL, make_group(r, {0, 1})), allocate_comm(r));
         }},
        {"communicator/null-communicator", "MPI_Comm_dup", "MPI_COMM_NULL", "MPI_COMM_SELF", "2.5.1 and 7.4.2",
         "MPI_ERR_COMM",
         [](Run& r) { CALL(MPI_Comm_dup, select_value(r, MPI_COMM_NULL, MPI_COMM_SELF), allocate_comm(r)); }},
        {"communicator/free-predefined", "MPI_Comm_free", "MPI_COMM_SELF", "a duplicate of MPI_COMM_SELF",
         "2.5.1 and 7.4.3", "MPI_ERR_COMM",
         [](Run& r) {
             MPI_Comm comm = MPI_COMM_SELF;
             if (!r.is_erroneous()) CALL(MPI_Comm_dup, MPI_COMM_SELF, &comm);
             CALL(MPI_Comm_free, &comm);
         }},
        {"communicator/not-inter", "MPI_Comm_remote_size", "an intracommunicator", "an intercommunicator", "7.6.1",
         "MPI_ERR_COMM",
         [](Run& r) { CALL(MPI_Comm_remote_size, select_value(r, r.comm(), make_intercomm(r)), allocate_int(r)); }},
        {"communicator/invalid-key", "MPI_Comm_get_attr", "MPI_KEYVAL_INVALID", "MPI_TAG_UB", "7.7.5", "MPI_ERR_KEYVAL",
         [](Run& r) {
             void* value = nullptr;
             CALL(MPI_Comm_get_attr, MPI_COMM_WORLD, select_value<int>(r, MPI_KEYVAL_INVALID, MPI_TAG_UB), &value,
                  allocate_int(r));
         }},
        {"topology/grid-too-large", "MPI_Cart_create", "a grid of four for two ranks", "a grid of two", "8.5.1",
         "MPI_ERR_ARG",
         [](Run& r) {
             CALL(MPI_Cart_create, r.comm(), 2, make_int_array(r, 2, select_value(r, 2, 1)), make_int_array(r, 0, 0), 0,
                  allocate_comm(r));
         }},
        {"topology/indivisible", "MPI_Dims_create", "7 nodes and a dimension of 3", "6 nodes and a dimension of 3",
         "8.5.2", "MPI_ERR_DIMS",
         [](Run& r) {
             CALL(MPI_Dims_create, select_value(r, 7, 6), 2, std::array{0, 3}.data());
         }},
        {"topology/no-topology", "MPI_Cartdim_get", "a communicator without a topology", "a Cartesian ring", "8.5.5",
         "MPI_ERR_TOPOLOGY",
         [](Run& r) { CALL(MPI_Cartdim_get, select_value(r, r.comm(), make_cartesian_ring(r)), allocate_int(r)); }},
        {"request/start-null", "MPI_Start", "MPI_REQUEST_NULL", "a persistent request", "3.9", "MPI_ERR_REQUEST",
         [](Run& r) {
             MPI_Request request = MPI_REQUEST_NULL;
             if (!r.is_erroneous()) CALL(MPI_Send_init, nullptr, 0, MPI_INT, MPI_PROC_NULL, 0, r.comm(), &request);
             if (!CALL(MPI_Start, &request)) return;
             CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
             CALL(MPI_Request_free, &request);
         }},
        {"request/negative-count", "MPI_Waitall", "a count of -1", "a count of 0", "3.7.5", "MPI_ERR_COUNT",
         [](Run& r) {
             CALL(MPI_Waitall, select_value(r, -1, 0), &r.keep_alive<MPI_Request>(MPI_REQUEST_NULL),
                  &r.keep_alive(MPI_Status{}));
         }},
        {"op/free-predefined", "MPI_Op_free", "MPI_SUM", "a user's operation", "2.5.1 and 6.9.5", "MPI_ERR_OP",
         [](Run& r) {
             MPI_Op op = MPI_SUM;
             if (!r.is_erroneous()) CALL(MPI_Op_create, do_nothing, 1, &op);
             CALL(MPI_Op_free, &op);
         }},
        {"window/rank-too-high", "MPI_Put", "a target equal to the window's size", "the highest rank", "12.3.1",
         "MPI_ERR_RANK", [](Run& r) { put_int(r, select_value(r, 2, 1), 0); }},
        {"window/negative-displacement", "MPI_Put", "a displacement of -1", "the last displacement", "12.3.1",
         "MPI_ERR_DISP", [](Run& r) { put_int(r, 1, select_value(r, -1, 3)); }},
    };
}

// Some libraries read freed memory in these cases, so each needs its own launch.
std::vector<Misuse> list_stale_handle_misuses() {
    return {
        {"communicator/freed-handle", "MPI_Barrier", "a copy of a freed communicator's handle", "a copy of a live one",
         "2.5.1 and 7.4.3", "MPI_ERR_COMM",
         [](Run& r) {
             MPI_Comm* comm = allocate_comm(r);
             CALL(MPI_Comm_dup, r.comm(), comm);
             CALL(MPI_Barrier, copy_and_free(r, comm, MPI_Comm_free));
         }},
        {"datatype/freed-handle", "MPI_Bcast", "a copy of a freed datatype's handle", "a copy of a live one",
         "2.5.1 and 5.1.9", "MPI_ERR_TYPE",
         [](Run& r) {
             MPI_Datatype* type = allocate_type(r);
             CALL(MPI_Type_contiguous, 4, MPI_INT, type);
             CALL(MPI_Type_commit, type);
             CALL(MPI_Bcast, r.make_filled_buffer(int_type, 4, 0).data(), 1, copy_and_free(r, type, MPI_Type_free), 0,
                  r.comm());
         }},
        {"op/freed-handle", "MPI_Allreduce", "a copy of a freed operation's handle", "a copy of a live one",
         "2.5.1 and 6.9.5", "MPI_ERR_OP",
         [](Run& r) {
             MPI_Op* op = allocate_handle(r, MPI_Op_free);
             CALL(MPI_Op_create, do_nothing, 1, op);
             CALL(MPI_Allreduce, allocate_int(r), allocate_int(r), 1, MPI_INT, copy_and_free(r, op, MPI_Op_free),
                  r.comm());
         }},
    };
}

void add_misuse(Catalog& catalog, const Misuse& misuse, bool needs_own_launch) {
    const Case control_case{.id = "argument/" + misuse.id + "/legal",
                            .purpose = misuse.function + " is given " + misuse.valid,
                            .section = misuse.section,
                            .body = misuse.body};
    Case erroneous = control_case;
    erroneous.id = "argument/" + misuse.id;
    erroneous.purpose = misuse.function + " is given " + misuse.invalid;
    erroneous.needs_own_launch = needs_own_launch;
    erroneous.body = [body = misuse.body](Run& run) {
        run.mark_ready();
        body(run);
    };
    catalog.add_erroneous(make_invalid_argument_case(erroneous, misuse.expected_class), control_case);
}

const Registration object_cases([](Catalog& catalog) {
    for (const Misuse& misuse : list_misuses()) add_misuse(catalog, misuse, false);
    for (const Misuse& misuse : list_stale_handle_misuses()) add_misuse(catalog, misuse, true);
});

}  // namespace
}  // namespace mpisafe::conformance
