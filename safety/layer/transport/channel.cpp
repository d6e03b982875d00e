// Implements the slow paths of Channel: fragmentation, and packets that are sent over MPI.
#include "safety/layer/transport/channel.hpp"

#include "safety/layer/runtime/process.hpp"

namespace mpisafe {

namespace {

// A channel to a remote peer points at these in place of a ring.
constinit ControlPacket blank_packet{};
constinit const std::atomic<std::uint64_t> always_over_mpi = UINT64_MAX;

}  // namespace

Channel::Channel(int rank)
    : incoming_(shared_memory_segment->ring(rank, process->rank)),
      next_in_ring_(incoming_ != nullptr ? &incoming_->packets[1] : &blank_packet),
      last_sent_over_mpi_(incoming_ != nullptr ? &incoming_->last_sent_over_mpi : &always_over_mpi),
      outgoing_(shared_memory_segment->ring(process->rank, rank)),
      rank_(rank) {}

[[gnu::noinline]] void Channel::write_text(PacketType packet_type, std::string_view text, bool unexpected) {
    constexpr std::size_t body_bytes = sizeof(ControlPacket::Body);
    for (; text.size() > body_bytes; text.remove_prefix(body_bytes))
        write_packet(PacketType::fragment, text.substr(0, body_bytes), unexpected);
    write_packet(packet_type, text, unexpected);
}

[[gnu::noinline]] void Channel::send_over_mpi(std::uint64_t header, std::string_view body) {
    if (is_local()) outgoing_->last_sent_over_mpi = ControlPacket::get_sequence_number(header);
    ControlPacket packet{header, {}};
    body.copy(packet.body.data(), body.size());
    mpi_control_transport->send(rank_, packet, pending_sends_);
}

void Channel::free_pending_sends() {
    for (MpiControlTransport::PendingSend& pending_send : pending_sends_) {
        if (pending_send.request != MPI_REQUEST_NULL) PMPI_Request_free(&pending_send.request);
    }
}

[[gnu::noinline]] const ControlPacket* Channel::peek_overflow() {
    if (overflow_queue_.empty()) mpi_control_transport->poll_incoming();
    if (is_next_in_overflow()) return &overflow_queue_.front();
    // A later packet arrived over MPI, so the next packet has reached the ring since peek() checked it.
    return overflow_queue_.empty() ? nullptr : peek();
}

void Channel::push_overflow(const ControlPacket& packet) {
    if (overflow_queue_.full()) overflow_queue_.set_capacity(2 * overflow_queue_.capacity() + 4);
    overflow_queue_.push_back(packet);
}

}  // namespace mpisafe
