// Sends control packets with PMPI_Isend, and receives them with one persistent wildcard receive.
#include "safety/layer/transport/mpi_control_transport.hpp"

#include "safety/layer/mpi/ulfm.hpp"
#include "safety/layer/runtime/backoff.hpp"
#include "safety/layer/transport/peers.hpp"

namespace mpisafe {
namespace {

bool test_request(MPI_Request& request, MPI_Status* status = MPI_STATUS_IGNORE) {
    int done = 0;
    if (PMPI_Test(&request, &done, status) != MPI_SUCCESS) ulfm::acknowledge(process->world);
    return done != 0;
}

}  // namespace

MpiControlTransport::MpiControlTransport() {
    PMPI_Recv_init(&incoming_packet_, sizeof incoming_packet_, MPI_BYTE, MPI_ANY_SOURCE, packet_tag, process->world,
                   &receive_);
    PMPI_Start(&receive_);
}

void MpiControlTransport::send(int rank, const ControlPacket& packet, SendQueue& queue) {
    if (closing_) return;
    reclaim_completed(queue);
    if (free_list_.empty()) free_list_.emplace_back();
    queue.splice(queue.end(), free_list_, free_list_.begin());
    PendingSend& pending_send = queue.back();
    pending_send = {packet, MPI_REQUEST_NULL};
    PMPI_Isend(&pending_send.packet, sizeof packet, MPI_BYTE, rank, packet_tag, process->world, &pending_send.request);
    ++send_receive_balance_;
}

void MpiControlTransport::reclaim_completed(SendQueue& queue) {
    while (!queue.empty() && test_request(queue.front().request))
        free_list_.splice(free_list_.begin(), queue, queue.begin());
}

void MpiControlTransport::progress() {
    // The receive is shared by all threads, so it cannot be tested without the Lock.
    if (int found = 0; process->threaded) {
        poll_unlocked(
            [&] { return PMPI_Iprobe(process->rank, unused_tag, process->world, &found, MPI_STATUS_IGNORE); });
    }
    poll_incoming();
}

[[gnu::noinline]] void MpiControlTransport::poll_incoming() {
    for (MPI_Status status; (!process->threaded || has_incoming_packet()) && test_request(receive_, &status);) {
        peers->deliver(status.MPI_SOURCE, incoming_packet_);
        --send_receive_balance_;
        incoming_packet_.header = 0;
        PMPI_Start(&receive_);
    }
}

void MpiControlTransport::drain() {
    // With ULFM, failed ranks would not contribute their counts.
    for (std::int64_t undelivered = process->fault_tolerant ? 0 : 1; undelivered != 0;) {
        progress();
        undelivered = send_receive_balance_;
        MPI_Request sum = MPI_REQUEST_NULL;
        PMPI_Iallreduce(MPI_IN_PLACE, &undelivered, 1, MPI_INT64_T, MPI_SUM, process->world, &sum);
        await_own_request(sum);
    }
}

void MpiControlTransport::close() {
    closing_ = true;
    drain();
    peers->for_each([](Peer& peer) { peer.channel.free_pending_sends(); });
    PMPI_Cancel(&receive_);
    PMPI_Wait(&receive_, MPI_STATUS_IGNORE);
    PMPI_Request_free(&receive_);
}

}  // namespace mpisafe
