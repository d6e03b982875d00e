// Holds this rank's state for each peer: the channel, the signature encoder and decoder, and unexpected digests.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "safety/core/collectives/argument_digest.hpp"
#include "safety/core/p2p/signature_decoder.hpp"
#include "safety/core/p2p/signature_encoder.hpp"
#include "safety/core/platform/call_site.hpp"
#include "safety/layer/transport/channel.hpp"

namespace mpisafe {

// An argument digest, with a key that identifies the communicator and the collective.
struct DigestPacket {
    std::uint64_t label;  // the key, and in the top 16 bits a hash of the data sizes between the two ranks
    ArgumentDigest vote;

    static constexpr int key_bits = 48;
    static std::uint64_t label_of(std::uint64_t key, std::uint64_t amounts) {
        return key % (1ULL << key_bits) | amounts << key_bits;
    }
    std::uint64_t key() const { return label_of(label, 0); }
    std::uint64_t amounts() const { return label >> key_bits; }

    void join(const DigestPacket& other) {
        label = other.label;
        vote.join(other.vote);
    }
};

class Peer;

// An infrequent message of any length, queued under its key until take_control_message() removes it.
struct ControlMessage {
    Peer* sender;
    std::string text;
};

class Peer {
public:
    explicit Peer(int world_rank)
        : rank(world_rank), control_block(shared_memory_segment->control_block(world_rank)), channel(world_rank) {}

    // Sends the signature of the next message, unless the peer can infer it.
    void announce(MatchKey match_key, const SignatureNode& unit, std::uint64_t count, const CallSite& site,
                  bool may_fail) {
        if (!sent.extend(match_key, unit.key(), count, site)) open_run(match_key, unit, count, site, may_fail);
    }
    // The slow path of announce(), for use after SignatureEncoder::extend() has returned false.
    void open_run(MatchKey match_key, const SignatureNode& unit, std::uint64_t count, const CallSite& site,
                  bool may_fail);
    void retract(MatchKey match_key) { channel.write(PacketType::update, sent.retract(match_key)); }

    // Returns the run of the next message on `match_key`. Reads as few packets as possible, to keep the backlog empty.
    SignatureDecoder::Run* next_run(MatchKey match_key) {
        const ControlPacket* packet = channel.peek();
        return packet == nullptr ? received.next(match_key) : read_up_to(match_key, packet);
    }

    // Ends every open run, after which the peer knows exactly how many messages were sent.
    void close_runs();

    // If the peer's digest has arrived, combines it into `total`, copies its label there and returns true.
    bool try_add_digest(DigestPacket& total) {
        if (!unexpected_digests_.empty() && try_add_unexpected_digest(total)) return true;
        while (const ControlPacket* packet = channel.peek()) {
            if (packet->packet_type() == PacketType::digest_packet && packet->as<DigestPacket>().key() == total.key()) {
                total.join(packet->as<DigestPacket>());
                channel.pop();
                return true;
            }
            read(*packet);
        }
        return false;
    }

    void send_control_message(std::uint64_t key, const std::string& text);

    // Processes every packet that has arrived.
    void read_all();

    // Asks for an acknowledgment, whose arrival proves that every packet written before the request has been read.
    void request_flush();

    // Stops checking the peer's messages, since they can no longer be paired with their signatures.
    void disable_signature_checks();

    const int rank;
    RankControlBlock* const control_block;  // null if remote
    Channel channel;
    SignatureEncoder sent;
    SignatureDecoder received;
    // Some receives await their signatures; see receives/receive_verifier.hpp.
    bool has_unresolved_receives = false;
    std::uint64_t flush_request_count = 0;
    std::uint64_t flush_ack_count = 0;
    bool has_pending_query = false;  // the deadlock detector awaits this peer's reply

private:
    friend class Peers;

    SignatureDecoder::Run* read_up_to(MatchKey match_key, const ControlPacket* packet);
    void read(const ControlPacket& packet);
    void read_other(const ControlPacket& packet);
    bool try_add_unexpected_digest(DigestPacket& total);
    void read_text(PacketType packet_type, const std::string& text);

    std::pmr::unsynchronized_pool_resource pool_;
    std::pmr::unordered_map<std::uint64_t, DigestPacket> unexpected_digests_{&pool_};
    std::string fragments_;
    bool has_unread_packets_ = false;
    bool are_checks_disabled_ = false;
};

class Peers {
public:
    Peer& at(int world_rank);

    void deliver(int world_rank, const ControlPacket& packet);
    // Makes progress and processes the packets received over MPI. Every long wait calls this periodically.
    void progress_control_messages() {
        mpi_control_transport->progress();
        read_delivered_packets();
    }
    void read_delivered_packets();
    // Polling for one peer's packets also delivers those of the others, which then wait in their channels.
    bool has_unread_packets() const {
        return mpi_control_transport->has_incoming_packet() || !with_unread_packets_.empty();
    }
    // For the calls that a program polls with, since a peer may be waiting for a reply. May release the Lock.
    void read_arrived_packets() {
        if (has_unread_packets()) progress_control_messages();
    }

    template <class Visit>
    void for_each(Visit visit) const {
        for (const auto& [rank, peer] : peers_) visit(*peer);
    }

    std::vector<ControlMessage> take_control_messages(std::uint64_t key);
    std::optional<ControlMessage> take_control_message(std::uint64_t key);

    // Tells every peer that this rank's messages no longer correspond to its signature updates.
    void invalidate_all_signatures();

    void mark_unresolved(Peer& peer) {
        if (!std::exchange(peer.has_unresolved_receives, true)) with_unresolved_receives.push_back(&peer);
    }
    std::vector<Peer*> with_unresolved_receives;

private:
    friend class Peer;

    std::unordered_map<int, std::unique_ptr<Peer>> peers_;
    std::vector<Peer*> with_unread_packets_;
    std::unordered_map<std::uint64_t, std::vector<ControlMessage>> control_messages_;
};

inline Global<Peers> peers;

}  // namespace mpisafe
