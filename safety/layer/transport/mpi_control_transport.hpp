// Carries control packets as MPI messages on the layer's own communicator, without ever blocking the sender.
#pragma once

#include <mpi.h>

#include <atomic>
#include <list>

#include "safety/layer/support/global.hpp"
#include "safety/layer/transport/control_packet.hpp"

namespace mpisafe {

// Tags on process->world.
inline constexpr int packet_tag = 0, unused_tag = 1;

class MpiControlTransport {
public:
    struct PendingSend {
        ControlPacket packet;
        MPI_Request request = MPI_REQUEST_NULL;
    };
    // The sends to one rank that are not known to be complete, oldest first.
    using SendQueue = std::list<PendingSend>;

    MpiControlTransport();

    void send(int rank, const ControlPacket& packet, SendQueue& queue);
    void reclaim_completed(SendQueue& queue);

    // A hint that needs no library call: progress on the program's requests also fills the pending receive.
    bool has_incoming_packet() { return std::atomic_ref(incoming_packet_.header).load(std::memory_order_relaxed) != 0; }

    // Delivers each received packet to its sender's channel.
    void poll_incoming();
    // Makes progress, which may release the Lock, and then calls poll_incoming().
    void progress();

    // Collective over the world: waits until no packet is in flight.
    void drain();
    // Drains for the last time, because libraries warn of unreceived messages, and cancels the receive.
    void close();

private:
    ControlPacket incoming_packet_;
    MPI_Request receive_ = MPI_REQUEST_NULL;
    std::list<PendingSend> free_list_;
    std::int64_t send_receive_balance_ = 0;
    bool closing_ = false;
};

inline Global<MpiControlTransport> mpi_control_transport;

}  // namespace mpisafe
