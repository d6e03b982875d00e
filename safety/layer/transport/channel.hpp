// Delivers control packets in order to and from one peer: through shared-memory rings or, if the peer is remote or the
// ring is full, through MpiControlTransport. A write never blocks.
#pragma once

#include <boost/align/aligned_allocator.hpp>
#include <boost/circular_buffer.hpp>
#include <string_view>

#include "safety/layer/transport/mpi_control_transport.hpp"
#include "safety/layer/transport/shared_memory_segment.hpp"

namespace mpisafe {

class Channel {
public:
    explicit Channel(int rank);

    bool is_local() const { return outgoing_ != nullptr; }

    // For a packet that the peer will poll this channel for.
    template <class T>
    void write(PacketType packet_type, const T& value) {
        static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= sizeof(ControlPacket::Body));
        write_packet(packet_type, {reinterpret_cast<const char*>(&value), sizeof value}, false);
    }

    // `text` may have any length. If `unexpected`, it is sent over MPI, which a waiting peer polls for all sources.
    void write_text(PacketType packet_type, std::string_view text, bool unexpected);

    // The next packet, if it has arrived. It stays valid until pop(), or the next call into the library.
    const ControlPacket* peek() {
        if (ring_has_next()) return next_in_ring_;
        return may_have_overflow() ? peek_overflow() : nullptr;
    }

    void pop() {
        if (is_next_in_overflow()) overflow_queue_.pop_front();
        if (is_local()) {
            incoming_->read.store(next_to_read_, std::memory_order_release);
            next_in_ring_ = &incoming_->packets[(next_to_read_ + 1) % Ring::capacity];
            __builtin_prefetch(&incoming_->packets[(next_to_read_ + 8) % Ring::capacity]);
        }
        ++next_to_read_;
    }

    void prefetch(int ahead = 0) const { __builtin_prefetch(next_in_ring_ + ahead); }

    // True if every packet that the peer has sent over MPI was read. Always false for a remote peer.
    bool has_no_packet_in_flight() const {
        return last_sent_over_mpi_->load(std::memory_order_acquire) < next_to_read_;
    }
    // True if every packet that the peer has written so far was read.
    bool is_up_to_date() const { return !ring_has_next() && has_no_packet_in_flight(); }

    std::uint64_t get_read_count() const { return next_to_read_ - 1; }
    std::uint64_t get_written_count() const { return last_written_; }

    // True once the peer can receive the first `packet_count` packets without a further MPI call by this rank.
    bool has_sent(std::uint64_t packet_count) {
        if (!has_pending_sends()) return true;
        mpi_control_transport->reclaim_completed(pending_sends_);
        return !has_pending_sends() ||
               ControlPacket::get_sequence_number(pending_sends_.front().packet.header) > packet_count;
    }
    bool has_pending_sends() const { return !pending_sends_.empty(); }
    void free_pending_sends();

    void push_overflow(const ControlPacket& packet);

private:
    void write_packet(PacketType packet_type, std::string_view body, bool uses_mpi) {
        const std::uint64_t number = ++last_written_;
        const std::uint64_t header = ControlPacket::make_header(number, packet_type, body.size());
        if (uses_mpi || !has_ring_space(number)) return send_over_mpi(header, body);
        ControlPacket& packet = outgoing_->packets[number % Ring::capacity];
        std::memcpy(packet.body.data(), body.data(), body.size());
        std::atomic_ref(packet.header).store(header, std::memory_order_release);
        // Prefetching a cache line for writing saves one of its two transfers between the cores.
        __builtin_prefetch(&outgoing_->packets[(number + 4) % Ring::capacity], 1);
    }

    bool has_ring_space(std::uint64_t number) {
        if (number > ring_limit_ && is_local()) ring_limit_ = outgoing_->read + Ring::capacity;
        return number <= ring_limit_;
    }

    bool ring_has_next() const {
        return ControlPacket::get_sequence_number(
                   std::atomic_ref(next_in_ring_->header).load(std::memory_order_acquire)) == next_to_read_;
    }
    bool may_have_overflow() const { return !overflow_queue_.empty() || mpi_control_transport->has_incoming_packet(); }

    void send_over_mpi(std::uint64_t header, std::string_view body);
    const ControlPacket* peek_overflow();
    bool is_next_in_overflow() const {
        return !overflow_queue_.empty() &&
               ControlPacket::get_sequence_number(overflow_queue_.front().header) == next_to_read_;
    }

    Ring* incoming_;
    ControlPacket* next_in_ring_;  // for a remote peer, a packet that stays blank
    const std::atomic<std::uint64_t>* last_sent_over_mpi_;
    std::uint64_t next_to_read_ = 1;
    boost::circular_buffer<ControlPacket, boost::alignment::aligned_allocator<ControlPacket, cache_line>>
        overflow_queue_;
    Ring* outgoing_;
    std::uint64_t last_written_ = 0;
    std::uint64_t ring_limit_ = 0;
    int rank_;
    MpiControlTransport::SendQueue pending_sends_;
};

}  // namespace mpisafe
