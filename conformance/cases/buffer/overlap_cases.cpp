// Overlapping buffers, with control cases that are adjacent or interleaved. Every rank makes the erroneous call, so
// none waits for a rank whose call failed.
#include <array>

#include "conformance/runner/error_case.hpp"

namespace mpisafe::conformance {
namespace {

constexpr int length = 4;
// The memory of a case has four rows of that length.
constexpr int third_row = 2 * length;
constexpr int fourth_row = 3 * length;

int* allocate_rows(Run& run) {
    int* const data = static_cast<int*>(run.make_filled_buffer(int_type, 4 * length, run.rank()).data());
    run.mark_ready();
    return data;
}

int get_peer(const Run& run) { return 1 - run.rank(); }

// The offset of a second buffer after one of `count` ints: overlapping its last int, or adjacent in the control case.
int get_second_offset(const Run& run, int count = length) { return select_value(run, count - 1, count); }

// Every second int, `length` times.
MPI_Datatype make_column_type(Run& run) { return make_strided(length, int_type)(run).handle; }

void exchange_with_peer(Run& run, const int* sent, MPI_Datatype sent_type, int* received, int count,
                        MPI_Datatype type) {
    CALL(MPI_Sendrecv, sent, count, sent_type, get_peer(run), 0, received, count, type, get_peer(run), 0, run.comm(),
         MPI_STATUS_IGNORE);
}

// Runs `action` while a receive of one `type` into `data` is pending, and then completes the receive.
void run_during_receive(Run& run, int* data, MPI_Datatype type, const std::function<void()>& action) {
    constexpr int tag = 9;
    MPI_Request request = MPI_REQUEST_NULL;
    CALL(MPI_Irecv, data, 1, type, get_peer(run), tag, run.comm(), &request);
    action();
    CALL(MPI_Send, run.make_filled_buffer(int_type, length, 5).data(), length, MPI_INT, get_peer(run), tag, run.comm());
    CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
}

void receive_into(Run& run, int* data, MPI_Datatype type) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (!CALL(MPI_Irecv, data, 1, type, get_peer(run), 0, run.comm(), &request)) return;
    CALL(MPI_Send, run.make_filled_buffer(int_type, length, 3).data(), length, MPI_INT, get_peer(run), 0, run.comm());
    CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
}

MPI_Datatype make_row_type(Run& run) { return make_contiguous(length, int_type)(run).handle; }

#define ON_MEMORY(...)                        \
    [](Run& run) {                            \
        int* const data = allocate_rows(run); \
        __VA_ARGS__;                          \
    }

void gather_at_displacements(Run& run, const int* sent, int* received, int second_displacement) {
    const std::array counts{2, 2};
    const std::array displacements{0, second_displacement};
    CALL(MPI_Allgatherv, sent, 2, MPI_INT, received, counts.data(), displacements.data(), MPI_INT, run.comm());
}

void start_twice(Run& run) {
    int* const data = allocate_rows(run);
    std::array<MPI_Request, 2> requests{};
    for (MPI_Request& request : requests)
        CALL(MPI_Recv_init, data, length, MPI_INT, get_peer(run), 0, run.comm(), &request);
    CALL(MPI_Start, &requests[0]);
    const bool both = run.is_erroneous() && CALL(MPI_Start, &requests[1]);
    for (int i = 0; i < (run.is_erroneous() && !both ? 1 : 2); ++i) {
        if (i == 1 && !both) CALL(MPI_Start, &requests[1]);
        CALL(MPI_Send, data + length, length, MPI_INT, get_peer(run), 0, run.comm());
        CALL(MPI_Wait, &requests[i], MPI_STATUS_IGNORE);
    }
    for (MPI_Request& request : requests) CALL(MPI_Request_free, &request);
}

void send_from_second_offset(Run& run, int* data) {
    exchange_with_peer(run, data + get_second_offset(run), MPI_INT, data + fourth_row, length, MPI_INT);
}

void send_before_arrival(Run& run) {
    int* const data = allocate_rows(run);
    run_during_receive(run, data, make_row_type(run), [&] { send_from_second_offset(run, data); });
}

void send_after_arrival(Run& run) {
    int* const data = allocate_rows(run);
    MPI_Request request = MPI_REQUEST_NULL;
    CALL(MPI_Irecv, data, length, MPI_INT, get_peer(run), 0, run.comm(), &request);
    CALL(MPI_Send, data + third_row, length, MPI_INT, get_peer(run), 0, run.comm());
    // Messages do not overtake, so the receive has matched when this empty message arrives.
    exchange_with_peer(run, nullptr, MPI_INT, nullptr, 0, MPI_INT);
    send_from_second_offset(run, data);
    CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
}

void receive_during_reduction(Run& run) {
    int* const data = allocate_rows(run);
    MPI_Request request = MPI_REQUEST_NULL;
    CALL(MPI_Iallreduce, data + third_row, data, length, MPI_INT, MPI_SUM, run.comm(), &request);
    receive_into(run, data + get_second_offset(run), make_row_type(run));
    CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
}

// Two blocks of two ints, of which the second starts within the first.
MPI_Datatype make_overlapping_type(Run& run) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    CALL(MPI_Type_vector, 2, 2, 1, MPI_INT, &type);
    CALL(MPI_Type_commit, &type);
    run.add_cleanup([type]() mutable { CALL(MPI_Type_free, &type); });
    return type;
}

// Two items of a type of two ints, whose extent is one int.
void receive_with_short_extent(Run& run) {
    int* const data = allocate_rows(run);
    MPI_Datatype type = MPI_DATATYPE_NULL;
    CALL(MPI_Type_create_resized,
         select_value(run, make_contiguous(2, int_type), make_strided(2, int_type))(run).handle, 0, sizeof(int), &type);
    CALL(MPI_Type_commit, &type);
    exchange_with_peer(run, data + third_row, make_contiguous(2, int_type)(run).handle, data, 2, type);
    CALL(MPI_Type_free, &type);
}

std::vector<ErrorCaseSpec> list_alias_cases() {
    return {
        {"sendrecv", "2.3 and 3.2.7", "The buffers of MPI_Sendrecv share one int",
         "The buffers of MPI_Sendrecv are adjacent",
         ON_MEMORY(exchange_with_peer(run, data, MPI_INT, data + get_second_offset(run), length, MPI_INT)), true},
        {"columns", "2.3 and 3.2.7", "MPI_Sendrecv receives into the column that it sends",
         "MPI_Sendrecv receives into the column beside the one that it sends",
         ON_MEMORY(exchange_with_peer(run, data, make_column_type(run), data + select_value(run, 2, 1), 1,
                                      make_column_type(run)))},
        {"allreduce", "2.3 and 6.9.6", "MPI_Allreduce is given one buffer twice", "MPI_Allreduce is given MPI_IN_PLACE",
         ON_MEMORY(CALL(MPI_Allreduce, select_value<void*>(run, data, MPI_IN_PLACE), data, length, MPI_INT, MPI_SUM,
                        run.comm()))},
        {"alltoall", "2.3 and 6.8", "The buffers of MPI_Alltoall share one int",
         "The buffers of MPI_Alltoall are adjacent",
         ON_MEMORY(CALL(MPI_Alltoall, data, 2, MPI_INT, data + get_second_offset(run), 2, MPI_INT, run.comm()))},
        {"allgatherv", "2.3 and 6.7", "MPI_Allgatherv sends from the rank's own block of the result",
         "MPI_Allgatherv sends from the gap between the blocks of the result",
         ON_MEMORY(gather_at_displacements(run, data + select_value(run, length * run.rank(), 2), data, length))},
    };
}

std::vector<ErrorCaseSpec> list_pending_cases() {
    return {
        {"receive", "3.7.2", "Two pending receives share one int", "Two pending receives are adjacent",
         ON_MEMORY(run_during_receive(run, data, make_row_type(run),
                                      [&] { receive_into(run, data + get_second_offset(run), make_row_type(run)); })),
         true},
        {"columns", "3.7.2", "Two pending receives share part of a column",
         "Two pending receives fill interleaved columns",
         ON_MEMORY(
             run_during_receive(run, data, make_column_type(run),
                                [&] { receive_into(run, data + select_value(run, 2, 1), make_column_type(run)); }))},
        {"send-after-arrival", "3.7.2", "A send reads an int of a receive whose message has arrived, before MPI_Wait",
         "A send reads the ints behind a receive whose message has arrived, before MPI_Wait", send_after_arrival},
        {"broadcast", "3.7.2", "A broadcast uses an int that a pending receive owns",
         "A broadcast uses the ints behind a pending receive",
         ON_MEMORY(run_during_receive(
             run, data, make_row_type(run),
             [&] { CALL(MPI_Bcast, data + get_second_offset(run), length, MPI_INT, 0, run.comm()); }))},
        {"persistent", "3.7.2 and 3.9", "Two persistent receives into one buffer are active at once",
         "Two persistent receives into one buffer take turns", start_twice},
        {"reduction", "6.12", "A receive shares one int with the result of a pending MPI_Iallreduce",
         "A receive lies behind the result of a pending MPI_Iallreduce", receive_during_reduction},
    };
}

std::vector<ErrorCaseSpec> list_self_overlap_cases() {
    return {
        {"vector", "5.1.11", "A receive's vector type has blocks that overlap",
         "A send's vector type has blocks that overlap",
         ON_MEMORY(exchange_with_peer(run, data + third_row, make_overlapping_type(run), data, 1,
                                      run.is_erroneous() ? make_overlapping_type(run) : make_row_type(run))),
         true},
        {"resized", "5.1.11", "A short extent makes the items of a receive overlap",
         "A short extent makes the items of a receive interleave", receive_with_short_extent},
        {"allgatherv", "6.5 and 6.7", "The blocks of an MPI_Allgatherv's result overlap",
         "The blocks of an MPI_Allgatherv's result are adjacent",
         ON_MEMORY(gather_at_displacements(run, data + third_row, data, get_second_offset(run, 2)))},
    };
}

const Registration overlap_cases([](Catalog& catalog) {
    add_error_cases(catalog, {.id = "buffer/alias/"}, list_alias_cases());
    add_error_cases(catalog, {.id = "buffer/pending/"}, list_pending_cases());
    add_error_cases(catalog, {.id = "buffer/pending/", .strict = true},
                    {{"send", "3.7.2", "A send reads an int that a pending receive owns",
                      "A send reads the ints behind a pending receive", send_before_arrival}});
    add_error_cases(catalog, {.id = "buffer/self-overlap/"}, list_self_overlap_cases());
});

}  // namespace
}  // namespace mpisafe::conformance
