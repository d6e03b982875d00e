// One implementation of the transfers of a typed benchmark, between this rank and its peer.
#pragma once

#include <mpi.h>

#include <memory>

#include "bench/typed/payloads.hpp"

namespace mpisafe::bench {

// The first three are the encodings of the typed API. The others check nothing.
enum class Method { flat, iovec, serialised, bytes, datatype, boost };

class Backend {
public:
    virtual ~Backend() = default;

    virtual void send() = 0;
    virtual void receive() = 0;
    // A window of nonblocking messages, and then a 4-byte reply.
    virtual void send_window() = 0;
    virtual void receive_window() = 0;
};

struct PeerInfo {
    MPI_Comm comm;  // for the unchecked methods
    int peer;
    int window;
};

template <class T>
std::unique_ptr<Backend> make_boost_backend(Buffers<T>& buffers, const PeerInfo& peer_info);

}  // namespace mpisafe::bench
