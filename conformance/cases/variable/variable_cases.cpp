// Variables whose C++ type or size differs from the datatype and count. All ranks pass the same arguments, so only a
// checker with compiler support can detect the error.
#include <array>
#include <cstdint>

#include "conformance/runner/error_case.hpp"

namespace mpisafe::conformance {
namespace {

constexpr std::int64_t wide_value = (std::int64_t{1} << 40) + 5;

// Broadcasts a T through a pointer to Pointee.
template <class T, class Pointee = T>
void broadcast_value(Run& run, T value, int count, MPI_Datatype type) {
    T local = run.rank() == 0 ? value : T{};
    CALL(MPI_Bcast, reinterpret_cast<Pointee*>(&local), count, type, 0, run.comm());
    run.expect(local == value, "the root's value did not arrive");
}

template <class T>
void reduce_value(Run& run, T local, MPI_Datatype type, MPI_Op operation, T expected) {
    T result{};
    CALL(MPI_Allreduce, &local, &result, 1, type, operation, run.comm());
    run.expect(result == expected, "the result is wrong");
}

void send_double(Run& run) {
    double value = run.rank() == 0 ? 0.1 : 0;
    MPI_Datatype type = select_value(run, MPI_FLOAT, MPI_DOUBLE);
    run.rank() == 0 ? CALL(MPI_Send, &value, 1, type, 1, 0, run.comm())
                    : CALL(MPI_Recv, &value, 1, type, 0, 0, run.comm(), MPI_STATUS_IGNORE);
    run.expect(value == 0.1, "the sender's value did not arrive");
}

void broadcast_through_pointer(Run& run) {
    int value = run.rank() == 0 ? 7 : 0;
    int* pointer = &value;
    run.is_erroneous() ? CALL(MPI_Bcast, &pointer, 1, MPI_INT, 0, run.comm())
                       : CALL(MPI_Bcast, pointer, 1, MPI_INT, 0, run.comm());
    run.expect(value == 7, "the root's value did not arrive");
}

// Only reads out of bounds, since a stack array has no guard bytes to absorb a write.
void send_from_array(Run& run) {
    const int values[4] = {1, 2, 3, 4};
    const int count = select_value(run, 5, 4);
    const int peer = 1 - run.rank();
    const Buffer& into = run.make_buffer(int_type, count);
    CALL(MPI_Sendrecv, values, count, MPI_INT, peer, 0, into.data(), count, MPI_INT, peer, 0, run.comm(),
         MPI_STATUS_IGNORE);
    into.expect([](std::size_t index) { return static_cast<int>(index) + 1; });
}

void receive_into_allocation(Run& run) {
    const int count = select_value(run, 5, 4);
    const int peer = 1 - run.rank();
    const Buffer& into = run.make_buffer(int_type, 4);
    CALL(MPI_Sendrecv, run.make_filled_buffer(int_type, count, 1).data(), count, MPI_INT, peer, 0,
         static_cast<int*>(into.data()), count, MPI_INT, peer, 0, run.comm(), MPI_STATUS_IGNORE);
    into.expect(make_pattern(1));
}

std::vector<ErrorCaseSpec> list_variable_cases() {
    return {
        {"type/int64-as-int", "3.3.1", "An int64_t is broadcast as MPI_INT", "An int64_t is broadcast as MPI_INT64_T",
         [](Run& run) { broadcast_value(run, wide_value, 1, select_value(run, MPI_INT, MPI_INT64_T)); }, true},
        {"type/double-as-float", "3.3.1", "A double is sent and received as MPI_FLOAT",
         "A double is sent and received as MPI_DOUBLE", send_double},
        {"type/float-as-int", "3.3.1", "Floats are summed as MPI_INT", "Floats are summed as MPI_FLOAT",
         [](Run& run) { reduce_value(run, 0.5F, select_value(run, MPI_INT, MPI_FLOAT), MPI_SUM, 1.0F); }},
        {"type/unsigned-as-int", "3.3.1", "The greater of two unsigneds is found as MPI_INT",
         "The greater of two unsigneds is found as MPI_UNSIGNED",
         [](Run& run) {
             reduce_value(run, run.is_last_rank() ? ~0U : 1U, select_value(run, MPI_INT, MPI_UNSIGNED), MPI_MAX, ~0U);
         }},
        {"type/pointer-as-int", "3.3.1", "The address of a pointer to an int is broadcast as MPI_INT",
         "An int is broadcast through a pointer to it", broadcast_through_pointer},
        {"size/array", "3.2.2", "Five ints are sent from an array of four", "Four ints are sent from an array of four",
         send_from_array},
        {"size/allocation", "3.2.4", "Five ints are received where another function allocated four",
         "Four ints are received where another function allocated four", receive_into_allocation},
    };
}

struct Sample {
    double weight;
    int index;
    bool operator==(const Sample&) const = default;
};

const Registration variable_cases([](Catalog& catalog) {
    add_error_cases(catalog, {.id = "variable/"}, list_variable_cases());
    const auto add = [&](const std::string& name, const char* purpose, const char* section, void (*body)(Run&)) {
        catalog.add_legal({.id = "variable/look-alike/" + name, .purpose = purpose, .section = section, .body = body});
    };
    add("void", "An int64_t is broadcast through a pointer to void", "3.3.1",
        [](Run& run) { broadcast_value<std::int64_t, void>(run, wide_value, 1, MPI_INT64_T); });
    add("characters", "An int64_t is broadcast as such through a pointer to char", "3.3.1",
        [](Run& run) { broadcast_value<std::int64_t, char>(run, wide_value, 1, MPI_INT64_T); });
    add("bytes", "A double is broadcast as MPI_BYTE", "3.3.1",
        [](Run& run) { broadcast_value(run, 0.1, sizeof(double), MPI_BYTE); });
    add("wrapped-array", "A std::array of ints is broadcast as MPI_INT", "3.3.1", [](Run& run) {
        broadcast_value(run, std::array{1, 2, 3}, 3, MPI_INT);
    });
    add("first-member", "A struct is broadcast as MPI_DOUBLE_INT through a pointer to its double", "3.3.1 and 6.9.4",
        [](Run& run) {
            broadcast_value<Sample, double>(run, {0.1, 7}, 1, MPI_DOUBLE_INT);
        });
});

}  // namespace
}  // namespace mpisafe::conformance
