// Dispatches each peer's incoming control packets by type.
#include "safety/layer/transport/peers.hpp"

#include <fmt/format.h>

#include <utility>

#include "safety/layer/runtime/process.hpp"

namespace mpisafe {

[[gnu::noinline, gnu::flatten]] void Peer::open_run(MatchKey match_key, const SignatureNode& unit, std::uint64_t count,
                                                    const CallSite& site, bool may_fail) {
    struct {
        void write_update(SignatureUpdate update) const {
            update.may_fail = may_fail;
            channel.write(PacketType::update, update);
        }
        void describe(const std::string& text) const { channel.write_text(PacketType::description, text, false); }
        Channel& channel;
        bool may_fail;
    } writer{channel, may_fail};
    sent.open(match_key, unit, count, site, writer);
}

SignatureDecoder::Run* Peer::read_up_to(MatchKey match_key, const ControlPacket* packet) {
    for (; packet != nullptr; packet = channel.peek()) {
        SignatureDecoder::Run* run = received.find_explicit_run(match_key);
        // A newly opened run has at least one message, unless the very next packet retracts it.
        const bool may_retract =
            packet->packet_type() == PacketType::update && packet->as<SignatureUpdate>().retracts();
        if (run != nullptr && run->is_next_announced() && !may_retract) return run;
        read(*packet);
    }
    return received.next(match_key);
}

void Peer::read(const ControlPacket& packet) {
    if (packet.packet_type() != PacketType::update) return read_other(packet);
    received.apply(packet.as<SignatureUpdate>());
    channel.pop();
    if (received.has_excess()) [[unlikely]]
        peers->mark_unresolved(*this);
}

[[gnu::noinline]] void Peer::read_other(const ControlPacket& packet) {
    const PacketType packet_type = packet.packet_type();
    if (packet_type == PacketType::digest_packet) {
        unexpected_digests_.emplace(packet.as<DigestPacket>().key(), packet.as<DigestPacket>());
        return channel.pop();
    }
    fragments_.append(packet.body.data(), packet.length());
    channel.pop();
    if (packet_type != PacketType::fragment) read_text(packet_type, std::exchange(fragments_, {}));
}

[[gnu::noinline]] void Peer::read_text(PacketType packet_type, const std::string& text) {
    switch (packet_type) {
        case PacketType::description:
            received.add_node(text);
            break;
        case PacketType::flush_request:
            channel.write_text(PacketType::flush_ack, "", true);
            break;
        case PacketType::flush_ack:
            ++flush_ack_count;
            break;
        case PacketType::control_message: {
            std::uint64_t key = 0;
            std::memcpy(&key, text.data(), sizeof key);
            peers->control_messages_[key].push_back({this, text.substr(sizeof key)});
            break;
        }
        default:
            disable_signature_checks();
    }
}

[[gnu::noinline]] bool Peer::try_add_unexpected_digest(DigestPacket& total) {
    const auto found = unexpected_digests_.find(total.key());
    if (found == unexpected_digests_.end()) return false;
    total.join(found->second);
    unexpected_digests_.erase(found);
    return true;
}

void Peer::send_control_message(std::uint64_t key, const std::string& text) {
    channel.write_text(PacketType::control_message, std::string(reinterpret_cast<const char*>(&key), sizeof key) + text,
                       true);
}

void Peer::close_runs() {
    for (const SignatureUpdate& update : sent.close_all()) channel.write(PacketType::update, update);
}

[[gnu::noinline]] void Peer::read_all() {
    while (const ControlPacket* packet = channel.peek()) read(*packet);
}

void Peer::request_flush() {
    ++flush_request_count;
    channel.write_text(PacketType::flush_request, "", true);
}

void Peer::disable_signature_checks() {
    if (std::exchange(are_checks_disabled_, true)) return;
    received.abandon();
    Reporter::note(
        fmt::format("rank {} disables type checking for source rank {}: some messages bypassed the PMPI wrappers",
                    process->rank, rank));
}

Peer& Peers::at(int world_rank) {
    std::unique_ptr<Peer>& peer = peers_[world_rank];
    if (!peer) peer = std::make_unique<Peer>(world_rank);
    return *peer;
}

void Peers::deliver(int world_rank, const ControlPacket& packet) {
    Peer& peer = at(world_rank);
    peer.channel.push_overflow(packet);
    if (!std::exchange(peer.has_unread_packets_, true)) with_unread_packets_.push_back(&peer);
}

void Peers::read_delivered_packets() {
    while (!with_unread_packets_.empty()) {
        Peer& peer = *with_unread_packets_.back();
        with_unread_packets_.pop_back();
        peer.has_unread_packets_ = false;
        peer.read_all();
    }
}

std::vector<ControlMessage> Peers::take_control_messages(std::uint64_t key) {
    auto found = control_messages_.extract(key);
    return found ? std::move(found.mapped()) : std::vector<ControlMessage>{};
}

std::optional<ControlMessage> Peers::take_control_message(std::uint64_t key) {
    std::vector<ControlMessage> control_messages = take_control_messages(key);
    if (control_messages.empty()) return std::nullopt;
    if (control_messages.size() > 1)
        control_messages_[key].assign(control_messages.begin() + 1, control_messages.end());
    return control_messages.front();
}

void Peers::invalidate_all_signatures() {
    for (const auto& [rank, peer] : peers_) peer->channel.write_text(PacketType::invalidate_signatures, "", false);
}

}  // namespace mpisafe
