// Describes what a blocked rank waits for, as input to deadlock detection.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <vector>

#include "safety/core/platform/call_site.hpp"
#include "safety/layer/objects/communicators.hpp"

namespace mpisafe {

// One event that would end a rank's wait.
struct WaitCondition {
    enum class Kind : std::uint8_t { message, receive, digest_exchange, control_message };

    Kind kind;
    Communicator* communicator;
    int rank = 0;  // of the peer; may be MPI_ANY_SOURCE for a message
    int tag = 0;
    std::uint64_t number = 0;  // the collective's sequence number
    CallSite site;

    static WaitCondition message(Communicator& communicator, int source, int tag, const CallSite& site) {
        return {Kind::message, &communicator, source, tag, 0, site};
    }
    static WaitCondition receive(Communicator& communicator, int destination, int tag, const CallSite& site) {
        return {Kind::receive, &communicator, destination, tag, 0, site};
    }
    static WaitCondition control_message(Communicator& communicator, int rank, const CallSite& site) {
        return {Kind::control_message, &communicator, rank, 0, 0, site};
    }
    static WaitCondition digest_exchange(Communicator& communicator, std::uint64_t number, const CallSite& site) {
        return {Kind::digest_exchange, &communicator, 0, 0, number, site};
    }
};

}  // namespace mpisafe
