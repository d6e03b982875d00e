// Combines the argument digests of all ranks for one collective: directly (all-to-all control packets) in a small
// communicator, otherwise by MPI_Iallreduce or, in an object context, by dissemination. Use under the Lock.
#pragma once

#include <array>
#include <bit>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <utility>

#include "safety/core/collectives/argument_digest.hpp"
#include "safety/layer/objects/communicators.hpp"
#include "safety/layer/transport/peers.hpp"

namespace mpisafe {

// Creates the MPI_Datatype and MPI_Op with which the library reduces digests.
void create_digest_reduction();
void free_digest_reduction();

// For each peer in CollectiveContext::others, a hash of the byte counts sent and received. Both ranks of a pair compute
// the same hash if their counts match.
using ByteCountHashes = std::array<std::uint16_t, CollectiveContext::max_direct_size_on_host>;
inline constexpr ByteCountHashes no_byte_count_hashes{};

class DigestExchange {
public:
    DigestExchange(Communicator& communicator, const ArgumentDigest& digest,
                   const ByteCountHashes& byte_count_hashes = no_byte_count_hashes)
        : communicator_(communicator),
          context_(communicator.collective_context),
          sequence_number_(++context_.collective_sequence),
          total_packet_{DigestPacket::label_of(communicator.id + sequence_number_, 0), digest},
          byte_count_hashes_(byte_count_hashes) {
        if (!context_.direct) {
            if (communicator.is_object_context()) {
                send_next_round();
            } else {
                start_reduction();
            }
            return;
        }
        const std::uint16_t* hash = byte_count_hashes.data();
        for (Peer* peer : context_.others) send(*peer, DigestPacket{DigestPacket::label_of(key(), *hash++), digest});
        missing_peer_mask_ = (1U << context_.others.size()) - 1;
    }
    DigestExchange(const DigestExchange&) = delete;
    DigestExchange& operator=(const DigestExchange&) = delete;

    // Whether all digests have arrived and this rank's have left its send queues. May release the Lock.
    bool test_complete() { return has_all_digests() && (unsent_.empty() || has_sent_digests()); }

    // In a direct exchange, makes no progress in the library.
    bool has_all_digests() {
        if (!context_.direct) return communicator_.is_object_context() ? test_dissemination() : test_reduction();
        for (unsigned remaining = missing_peer_mask_; remaining != 0; remaining &= remaining - 1) {
            const int index = std::countr_zero(remaining);
            if (!context_.others[index]->try_add_digest(total_packet_)) continue;
            missing_peer_mask_ &= ~(1U << index);
            byte_counts_differ_ = byte_counts_differ_ || total_packet_.amounts() != byte_count_hashes_[index];
        }
        return missing_peer_mask_ == 0;
    }

    // Whether the digests received so far in a direct exchange already prove a mismatch.
    bool has_certain_mismatch() {
        has_all_digests();
        return byte_counts_differ_ || total_packet_.vote.conflicts();
    }

    // The position of the collective in its communicator's sequence, from 1.
    std::uint64_t get_sequence_number() const { return sequence_number_; }
    std::uint64_t key() const { return total_packet_.key(); }
    const ArgumentDigest& total() const { return total_packet_.vote; }

private:
    void send(Peer& peer, const DigestPacket& digest_packet) {
        peer.channel.write(PacketType::digest_packet, digest_packet);
        if (peer.channel.has_pending_sends()) unsent_.emplace_back(&peer.channel, peer.channel.get_written_count());
    }
    bool has_sent_digests();
    void start_reduction();
    bool test_reduction();
    void send_next_round();
    bool test_dissemination();

    Communicator& communicator_;
    CollectiveContext& context_;
    std::uint64_t sequence_number_;
    DigestPacket total_packet_;
    const ByteCountHashes& byte_count_hashes_;
    unsigned missing_peer_mask_ = 0;  // one bit per peer in context_.others
    bool byte_counts_differ_ = false;
    std::int64_t distance_ = 1;
    MPI_Request reduction_ = MPI_REQUEST_NULL;
    // The channels in which a digest may still be queued, each with that packet's sequence number.
    boost::container::small_vector<std::pair<Channel*, std::uint64_t>, CollectiveContext::max_direct_size> unsent_;
};

}  // namespace mpisafe
