// Legal programs whose behavior changes if a checker piggybacks data on messages or interferes with buffers.
#include <array>

#include "conformance/cases/type/messages.hpp"

namespace mpisafe::conformance {
namespace {

int get_packed_size(Run& run, int count, MPI_Datatype type) {
    int size = 0;
    CALL(MPI_Pack_size, count, type, run.comm(), &size);
    return size;
}

void receive_typed_as_packed(Run& run, int count) {
    if (run.rank() == 0) return send_values(run, int_type, count, 1);
    const Buffer& packed = run.make_buffer(make_basic<char>(MPI_PACKED), get_packed_size(run, count, MPI_INT));
    const MPI_Status status = receive(run, packed, 0);
    const Buffer& values = run.make_buffer(int_type, count);
    int size = 0;
    int position = 0;
    CALL(MPI_Get_count, &status, MPI_PACKED, &size);
    CALL(MPI_Unpack, packed.data(), size, &position, values.data(), count, MPI_INT, run.comm());
    values.expect(make_pattern(0));
}

void receive_packed_as_typed(Run& run, int count) {
    const TypeFactory type = make_struct({int_type, double_type});
    if (run.rank() == 1) return receive_values(run, type, count, 0);
    const Buffer& values = run.make_filled_buffer(type, count, 0);
    const Buffer& packed = run.make_buffer(byte_type, get_packed_size(run, count, values.type()));
    int position = 0;
    CALL(MPI_Pack, values.data(), count, values.type(), packed.data(), packed.count(), &position, run.comm());
    CALL(MPI_Send, packed.data(), position, MPI_PACKED, 1, 0, run.comm());
}

void use_mpi_bottom(Run& run, int count) {
    const Buffer& buffer =
        run.rank() == 0 ? run.make_filled_buffer(int_type, count, 0) : run.make_buffer(int_type, count);
    MPI_Aint address = 0;
    MPI_Datatype absolute = MPI_DATATYPE_NULL;
    CALL(MPI_Get_address, buffer.data(), &address);
    CALL(MPI_Type_create_hindexed, 1, &count, &address, MPI_INT, &absolute);
    CALL(MPI_Type_commit, &absolute);
    run.rank() == 0 ? CALL(MPI_Send, MPI_BOTTOM, 1, absolute, 1, 0, run.comm())
                    : CALL(MPI_Recv, MPI_BOTTOM, 1, absolute, 0, 0, run.comm(), MPI_STATUS_IGNORE);
    CALL(MPI_Type_free, &absolute);
    buffer.expect(make_pattern(0));
}

void use_max_tag(Run& run, int count) {
    int* bound = nullptr;
    int found = 0;
    CALL(MPI_Comm_get_attr, MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&bound), &found);
    if (!found) return run.expect(false, "MPI_TAG_UB is not set");
    run.rank() == 0 ? send_values(run, int_type, count, 1, *bound) : receive_values(run, int_type, count, 0, *bound);
}

void probe_for_extra_messages(Run& run, int count) {
    if (run.rank() == 0) {
        send_values(run, int_type, count, 1);
        return run.send_signal(1);
    }
    receive_values(run, int_type, count, 0);
    run.wait_for_signal(0);
    for (MPI_Comm comm : {run.comm(), MPI_COMM_WORLD}) {
        int found = 0;
        CALL(MPI_Iprobe, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &found, MPI_STATUS_IGNORE);
        run.expect(!found, "a probe finds a message that nobody sent");
    }
}

void use_null_process(Run& run, int count) {
    send_values(run, float_type, count, MPI_PROC_NULL);
    const Buffer& buffer = run.make_buffer(int_type, count);
    const MPI_Status status = receive(run, buffer, MPI_PROC_NULL);
    int received = -1;
    CALL(MPI_Get_count, &status, MPI_INT, &received);
    run.expect(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG && received == 0,
               "the status is not that of a null process");
    buffer.expect(make_pattern(0), 0);
}

// The synchronous send can return only if the posted receive progresses while its rank waits in the barrier.
void progress_in_barrier(Run& run, int count) {
    if (run.rank() == 0) {
        CALL(MPI_Ssend, run.make_filled_buffer(int_type, count, 0).data(), count, MPI_INT, 1, 0, run.comm());
        CALL(MPI_Barrier, run.comm());
        return;
    }
    const Buffer& buffer = run.make_buffer(int_type, count);
    MPI_Request request = start_receive(run, buffer, 0);
    CALL(MPI_Barrier, run.comm());
    wait_for_request(request);
    buffer.expect(make_pattern(0));
}

void read_data_before_wait(Run& run, int count) {
    if (run.rank() == 0) return send_values(run, int_type, count, 1);
    const Buffer& buffer = run.make_buffer(int_type, count);
    MPI_Request request = start_receive(run, buffer, 0);
    int done = 0;
    while (CALL(MPI_Request_get_status, request, &done, MPI_STATUS_IGNORE) && !done) {
    }
    buffer.expect(make_pattern(0));
    wait_for_request(request);
}

void build_unexpected_queue(Run& run, int count) {
    const int messages = count < 100 ? 2000 : 20;
    const std::array buffers{&run.make_filled_buffer(int_type, count, 0),
                             &run.make_filled_buffer(float_type, count, 0)};
    if (run.rank() == 0) {
        std::vector<MPI_Request> requests(messages);
        for (int i = 0; i < messages; ++i) requests[i] = start_send(run, *buffers[i % 2], 1, i % 7);
        run.send_signal(1);
        return wait_all(requests);
    }
    run.wait_for_signal(0);
    for (int i = 0; i < messages; ++i) {
        run.expect(receive(run, *buffers[i % 2], 0, MPI_ANY_TAG).MPI_TAG == i % 7, "a message overtook another");
    }
    for (const Buffer* buffer : buffers) buffer->expect(make_pattern(0));
}

void count_attribute_copies(Run& run) {
    const auto count_copy = [](MPI_Comm, int, void* copies, void*, void*, int* flag) {
        ++*static_cast<int*>(copies);
        *flag = 0;
        return MPI_SUCCESS;
    };
    int copies = 0;
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm copy = MPI_COMM_NULL;
    CALL(MPI_Comm_create_keyval, count_copy, MPI_COMM_NULL_DELETE_FN, &key, &copies);
    CALL(MPI_Comm_set_attr, run.comm(), key, nullptr);
    CALL(MPI_Comm_dup, run.comm(), &copy);
    run.adopt_comm(copy);
    run.rank() == 0 ? send_values(run, int_type, 4, 1) : receive_values(run, int_type, 4, 0);
    CALL(MPI_Barrier, run.comm());
    run.expect(copies == 1, "one MPI_Comm_dup ran the copy callback " + std::to_string(copies) + " times");
    CALL(MPI_Comm_delete_attr, run.comm(), key);
    CALL(MPI_Comm_free_keyval, &key);
}

const Registration registration([](Catalog& catalog) {
    const auto add = [&](const std::string& name, const char* purpose, const char* section, void (*body)(Run&, int)) {
        add_for_both_sizes({.id = "type/transparency/" + name, .purpose = purpose, .section = section, .quick = true},
                           body, [&](const Case& sized) { catalog.add_legal(sized); });
    };
    add("typed-as-packed", "Receives ints as MPI_PACKED and unpacks them", "5.2", receive_typed_as_packed);
    add("packed-as-typed", "Sends packed structs to a receive of structs", "5.2", receive_packed_as_typed);
    add("bottom", "Sends from and receives at MPI_BOTTOM", "5.1.12", use_mpi_bottom);
    add("largest-tag", "Uses the tag MPI_TAG_UB", "3.2.3", use_max_tag);
    add("nothing-else-to-probe", "Finds no further message after the only one", "3.8.1", probe_for_extra_messages);
    add("null-process", "Sends floats to and receives ints from MPI_PROC_NULL", "3.10", use_null_process);
    add("progress-elsewhere", "Completes a synchronous send while the receiver is in a barrier", "3.7.4",
        progress_in_barrier);
    add("data-before-wait", "Reads the data as soon as MPI_Request_get_status reports completion", "3.7.6",
        read_data_before_wait);
    add("many-unreceived", "Starts many sends of alternating types before the first receive", "3.7.4",
        build_unexpected_queue);
    catalog.add_legal({.id = "type/transparency/attribute-callbacks",
                       .purpose = "Sees an attribute copied once by one MPI_Comm_dup",
                       .section = "7.7.2",
                       .body = count_attribute_copies,
                       .quick = true});
});

}  // namespace
}  // namespace mpisafe::conformance
