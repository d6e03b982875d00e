// One mismatched message among valid ones: a checker must match each message with its own receive.
#include <array>
#include <thread>

#include "conformance/cases/type/messages.hpp"

namespace mpisafe::conformance {
namespace {

// The type that the sender uses where the receiver expects ints.
TypeFactory get_tested_type(const Run& run) { return run.is_erroneous() ? float_type : int_type; }

void send_after_many(Run& run, int count) {
    const int valid_count = count < 100 ? 300 : 3;
    const Buffer& buffer = run.make_filled_buffer(int_type, count, 0);
    for (int i = 0; i < valid_count; ++i) {
        if (run.rank() == 0) send(run, buffer, 1);
        if (run.rank() == 1) receive(run, buffer, 0);
    }
    run.rank() == 0 ? send_values(run, get_tested_type(run), count, 1) : receive_values(run, int_type, count, 0);
}

void alternate_types(Run& run, int count) {
    for (int i = 0; i < 6; ++i) {
        const TypeFactory type = i % 2 == 0 ? int_type : float_type;
        run.rank() == 0 ? send_values(run, i == 4 ? get_tested_type(run) : type, count, 1)
                        : receive_values(run, type, count, 0);
    }
}

void receive_tags_out_of_order(Run& run, int count) {
    if (run.rank() == 0) {
        wait_all({start_send(run, run.make_filled_buffer(get_tested_type(run), count, 1), 1, 1),
                  start_send(run, run.make_filled_buffer(float_type, count, 2), 1, 2),
                  start_send(run, run.make_filled_buffer(double_type, count, 3), 1, 3)});
        return;
    }
    receive_values(run, double_type, count, 0, 3);
    receive_values(run, float_type, count, 0, 2);
    receive_values(run, int_type, count, 0, 1);
}

void complete_wildcards_in_reverse(Run& run, int count) {
    if (run.rank() == 0) {
        run.wait_for_signal(1);
        send_values(run, float_type, count, 1, 0);
        send_values(run, get_tested_type(run), count, 1, 1);
        send_values(run, double_type, count, 1, 2);
        return;
    }
    const std::array buffers{&run.make_buffer(float_type, count), &run.make_buffer(int_type, count),
                             &run.make_buffer(double_type, count)};
    std::array<MPI_Request, 3> requests{};
    for (int i = 0; i < 3; ++i) requests[i] = start_receive(run, *buffers[i], MPI_ANY_SOURCE, MPI_ANY_TAG);
    run.send_signal(0);
    for (int i = 2; i >= 0; --i) {
        wait_for_request(requests[i]);
        buffers[i]->expect(make_pattern(i));
    }
}

void receive_mprobes_in_reverse(Run& run, int count) {
    if (run.rank() == 0) {
        wait_all({start_send(run, run.make_filled_buffer(get_tested_type(run), count, 0), 1),
                  start_send(run, run.make_filled_buffer(float_type, count, 1), 1)});
        return;
    }
    std::array<MPI_Message, 2> messages{};
    for (MPI_Message& message : messages) CALL(MPI_Mprobe, 0, 0, run.comm(), &message, MPI_STATUS_IGNORE);
    for (const int i : {1, 0}) {
        const Buffer& buffer = run.make_buffer(i == 0 ? int_type : float_type, count);
        CALL(MPI_Mrecv, buffer.data(), count, buffer.type(), &messages[i], MPI_STATUS_IGNORE);
        buffer.expect(make_pattern(i));
    }
}

void receive_from_two_senders(Run& run, int count) {
    if (run.rank() != 0)
        return send_values(run, run.is_last_rank() ? get_tested_type(run) : int_type, count, 0, run.rank());
    for (int i = 0; i < 2; ++i) receive_values(run, int_type, count, MPI_ANY_SOURCE, MPI_ANY_TAG);
}

void send_on_two_communicators(Run& run, int count) {
    MPI_Comm other = MPI_COMM_NULL;
    CALL(MPI_Comm_dup, run.comm(), &other);
    run.adopt_comm(other);
    if (run.rank() == 0) {
        MPI_Request request = start_send(run, run.make_filled_buffer(get_tested_type(run), count, 0), 1);
        CALL(MPI_Send, run.make_filled_buffer(float_type, count, 1).data(), count, MPI_FLOAT, 1, 0, other);
        return wait_for_request(request);
    }
    const Buffer& buffer = run.make_buffer(float_type, count);
    CALL(MPI_Recv, buffer.data(), count, MPI_FLOAT, 0, 0, other, MPI_STATUS_IGNORE);
    buffer.expect(make_pattern(1));
    receive_values(run, int_type, count, 0);
}

void complete_with_waitall(Run& run, int count) {
    std::vector<MPI_Request> requests;
    std::vector<const Buffer*> buffers;
    for (int tag = 0; tag < 5; ++tag) {
        buffers.push_back(run.rank() == 0
                              ? &run.make_filled_buffer(tag == 4 ? get_tested_type(run) : int_type, count, tag)
                              : &run.make_buffer(int_type, count));
        requests.push_back(run.rank() == 0 ? start_send(run, *buffers[tag], 1, tag)
                                           : start_receive(run, *buffers[tag], 0, tag));
    }
    wait_all(requests);
    for (int tag = 0; tag < 5; ++tag) buffers[tag]->expect(make_pattern(tag));
}

void restart_persistent_receive(Run& run, int count) {
    if (run.rank() == 0) {
        for (int tag = 0; tag < 3; ++tag) send_values(run, tag == 2 ? get_tested_type(run) : int_type, count, 1, tag);
        return;
    }
    const Buffer& buffer = run.make_buffer(int_type, count);
    MPI_Request request = MPI_REQUEST_NULL;
    CALL(MPI_Recv_init, buffer.data(), count, MPI_INT, 0, MPI_ANY_TAG, run.comm(), &request);
    for (int tag = 0; tag < 3; ++tag) {
        CALL(MPI_Startall, 1, &request);
        CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
        buffer.expect(make_pattern(tag));
    }
    CALL(MPI_Request_free, &request);
}

// Libraries reuse the handle of a freed datatype, which misleads a checker that caches by handle.
void reuse_datatype_handle(Run& run, int count) {
    if (run.rank() == 1) {
        receive_values(run, float_type, count, 0);
        receive_values(run, int_type, count, 0);
        return receive_values(run, int_type, count, 0);
    }
    for (const TypeFactory& type : {float_type, int_type, get_tested_type(run)}) {
        const Buffer& buffer = run.make_filled_buffer(type, count, 0);
        MPI_Datatype contiguous_type = MPI_DATATYPE_NULL;
        CALL(MPI_Type_contiguous, count, buffer.type(), &contiguous_type);
        CALL(MPI_Type_commit, &contiguous_type);
        CALL(MPI_Send, buffer.data(), 1, contiguous_type, 1, 0, run.comm());
        CALL(MPI_Type_free, &contiguous_type);
    }
}

// Both ranks free the datatype and the communicator while their operations are pending.
void free_handles_in_use(Run& run, int count) {
    const Buffer& buffer =
        run.rank() == 0 ? run.make_filled_buffer(get_tested_type(run), count, 0) : run.make_buffer(int_type, count);
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Datatype contiguous_type = MPI_DATATYPE_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    CALL(MPI_Comm_dup, run.comm(), &comm);
    CALL(MPI_Type_contiguous, count, buffer.type(), &contiguous_type);
    CALL(MPI_Type_commit, &contiguous_type);
    run.rank() == 0 ? CALL(MPI_Isend, buffer.data(), 1, contiguous_type, 1, 0, comm, &request)
                    : CALL(MPI_Irecv, buffer.data(), 1, contiguous_type, 0, 0, comm, &request);
    CALL(MPI_Type_free, &contiguous_type);
    CALL(MPI_Comm_free, &comm);
    wait_for_request(request);
    buffer.expect(make_pattern(0));
}

void receive_after_cancel(Run& run, int count) {
    if (run.rank() == 0) {
        run.wait_for_signal(1);
        return send_values(run, get_tested_type(run), count, 1);
    }
    const Buffer& unused = run.make_buffer(float_type, count);
    MPI_Request request = start_receive(run, unused, 0);
    MPI_Status status{};
    int cancelled = 0;
    CALL(MPI_Cancel, &request);
    CALL(MPI_Wait, &request, &status);
    CALL(MPI_Test_cancelled, &status, &cancelled);
    run.expect(cancelled != 0, "a receive that nothing matched was not cancelled");
    run.send_signal(0);
    receive_values(run, int_type, count, 0);
    unused.expect(make_pattern(0), 0);
}

void free_send_request(Run& run, int count) {
    if (run.rank() == 0) {
        MPI_Request request = start_send(run, run.make_filled_buffer(get_tested_type(run), count, 0), 1);
        CALL(MPI_Request_free, &request);
        return run.wait_for_signal(1);
    }
    receive_values(run, int_type, count, 0);
    run.send_signal(0);
}

void send_to_self(Run& run, int count) {
    const Buffer& sent = run.make_filled_buffer(get_tested_type(run), count, 0);
    const Buffer& received = run.make_buffer(int_type, count);
    CALL(MPI_Sendrecv, sent.data(), count, sent.type(), 0, 0, received.data(), count, MPI_INT, 0, 0, MPI_COMM_SELF,
         MPI_STATUS_IGNORE);
    received.expect(make_pattern(0));
}

// Each pair of threads has its own tag and type.
void send_from_threads(Run& run, int count) {
    const std::array types{float_type, double_type, run.rank() == 0 ? get_tested_type(run) : int_type};
    std::array<const Buffer*, 3> buffers{};
    for (int tag = 0; tag < 3; ++tag) {
        buffers[tag] =
            run.rank() == 0 ? &run.make_filled_buffer(types[tag], count, tag) : &run.make_buffer(types[tag], count);
    }
    std::vector<std::thread> workers;
    workers.reserve(3);
    for (int tag = 0; tag < 3; ++tag) {
        workers.emplace_back([&, tag] {
            if (run.rank() == 0) send(run, *buffers[tag], 1, tag);
            if (run.rank() == 1) receive(run, *buffers[tag], MPI_ANY_SOURCE, tag);
        });
    }
    for (std::thread& worker : workers) worker.join();
    for (int tag = 0; tag < 3; ++tag) buffers[tag]->expect(make_pattern(tag));
}

void add_fatal_errors(Catalog& catalog) {
    const auto add = [&](const std::string& name, const std::string& sent_description, const TypeFactory& type,
                         int count) {
        const auto body = [=](Run& run) {
            if (run.rank() == 1) return receive_values(run, int_type, 4, 0);
            run.is_erroneous() ? send_values(run, type, count, 1) : send_values(run, int_type, 4, 1);
        };
        const std::string rest = " to a receive of 4 ints, under MPI_ERRORS_ARE_FATAL";
        catalog.add_erroneous({.id = "type/fatal/" + name,
                               .purpose = "Sends " + sent_description + rest,
                               .section = "3.3.1 and 9.3",
                               .body = body,
                               .fatal_errors = true},
                              {.id = "type/fatal/legal",
                               .purpose = "Sends 4 ints" + rest,
                               .section = "3.3.1 and 9.3",
                               .body = body,
                               .fatal_errors = true});
    };
    add("mismatch", "4 floats", float_type, 4);
    add("truncation", "8 ints", int_type, 8);
}

const Registration registration([](Catalog& catalog) {
    const auto add = [&](const std::string& name, const std::string& where, const std::string& section,
                         void (*body)(Run&, int), Case entry = {.quick = true}) {
        entry.id = "type/sequence/" + name;
        entry.purpose = "Sends floats to a receive of ints " + where;
        entry.section = "3.3.1 and " + section;
        add_for_both_sizes(entry, body, [&](const Case& sized) {
            catalog.add_with_control_case(sized, "Sends ints to a receive of ints " + where);
        });
    };
    add("after-many", "after many right messages", "3.5", send_after_many);
    add("alternating", "among messages of alternating types", "3.5", alternate_types);
    add("tags-out-of-order", "among messages that are received in reverse order", "3.5", receive_tags_out_of_order);
    add("wildcards-backwards", "among wildcard receives completed in reverse order", "3.7.4",
        complete_wildcards_in_reverse);
    add("mprobes-backwards", "among matched probes received in reverse order", "3.8.2", receive_mprobes_in_reverse);
    add("two-senders", "from one of two senders, received by wildcard", "3.2.4", receive_from_two_senders,
        {.ranks = 3, .quick = true});
    add("two-communicators", "while floats with the same tag use another communicator", "3.2.3",
        send_on_two_communicators);
    add("one-of-waitall", "as one of five requests in MPI_Waitall", "3.7.5", complete_with_waitall);
    add("persistent-restarted", "on the third start of a persistent receive", "3.9", restart_persistent_receive);
    add("handle-reused", "with a datatype made just after another was freed", "5.1.9", reuse_datatype_handle);
    add("handles-freed", "with the datatype and communicator freed while in use", "7.4.3", free_handles_in_use);
    add("after-cancel", "after a receive of floats was cancelled", "3.8.4", receive_after_cancel);
    add("request-freed", "with the send's request freed at once", "3.7.3", free_send_request);
    add("self", "from a rank to itself", "3.2.4", send_to_self);
    add("threads", "in one of three pairs of threads", "11.6.1", send_from_threads, {.threads = true});
    add_fatal_errors(catalog);
});

}  // namespace
}  // namespace mpisafe::conformance
