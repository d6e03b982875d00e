// Point-to-point calls on the case's communicator, for cases that are written step by step.
#pragma once

#include "conformance/runner/run.hpp"

namespace mpisafe::conformance {

inline void send(Run& run, const Buffer& buffer, int dest, int tag = 0) {
    CALL(MPI_Send, buffer.data(), buffer.count(), buffer.type(), dest, tag, run.comm());
}

inline MPI_Status receive(Run& run, const Buffer& buffer, int source, int tag = 0) {
    MPI_Status status{};
    CALL(MPI_Recv, buffer.data(), buffer.count(), buffer.type(), source, tag, run.comm(), &status);
    return status;
}

inline MPI_Request start_send(Run& run, const Buffer& buffer, int dest, int tag = 0) {
    MPI_Request request = MPI_REQUEST_NULL;
    CALL(MPI_Isend, buffer.data(), buffer.count(), buffer.type(), dest, tag, run.comm(), &request);
    return request;
}

inline MPI_Request start_receive(Run& run, const Buffer& buffer, int source, int tag = 0) {
    MPI_Request request = MPI_REQUEST_NULL;
    CALL(MPI_Irecv, buffer.data(), buffer.count(), buffer.type(), source, tag, run.comm(), &request);
    return request;
}

inline void wait_for_request(MPI_Request request) { CALL(MPI_Wait, &request, MPI_STATUS_IGNORE); }

inline void wait_all(std::vector<MPI_Request> requests) {
    CALL(MPI_Waitall, static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

// Sends `count` items of a type, or receives and checks them. The tag seeds the values.
inline void send_values(Run& run, const TypeFactory& type, int count, int dest, int tag = 0) {
    send(run, run.make_filled_buffer(type, count, tag), dest, tag);
}

inline void receive_values(Run& run, const TypeFactory& type, int count, int source, int tag = 0) {
    const Buffer& buffer = run.make_buffer(type, count);
    const int seed = receive(run, buffer, source, tag).MPI_TAG;
    buffer.expect(make_pattern(seed));
}

// Adds a case in both sizes. Its body is given the number of ints or floats that makes a message of that size.
template <class Add>
void add_for_both_sizes(const Case& entry, void (*body)(Run&, int count), Add add) {
    for (const int count : {4, 32768}) {
        Case sized = entry;
        sized.id += count == 4 ? "/eager" : "/rendezvous";
        sized.body = [body, count](Run& run) { body(run, count); };
        add(sized);
    }
}

}  // namespace mpisafe::conformance
