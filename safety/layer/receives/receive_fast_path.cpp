#include "safety/layer/receives/receive_fast_path.hpp"

#include "safety/layer/receives/receive_verifier.hpp"
#include "safety/layer/receives/signature_check.hpp"

namespace mpisafe {

[[gnu::noinline, gnu::flatten]] bool try_match_after_reading(Communicator& communicator, const Datatype& type,
                                                             std::uint64_t count, const MPI_Status& status,
                                                             const CallSite& site) {
    const Envelope envelope{status.MPI_SOURCE, status.MPI_TAG};
    const std::uint64_t bytes = get_received_bytes(status);
    if (receive_matcher->has_earlier_matching_receive(communicator, envelope)) return false;
    Peer& peer = communicator.peer(envelope.source);
    SignatureDecoder::Run* run = peer.next_run({communicator.id, envelope.tag});
    if (run == nullptr || peer.has_unresolved_receives || run->bytes != bytes ||
        type_match_cache(*run->signature.unit, *type.signature.unit, bytes) != TypeMatch::exact) {
        return false;
    }
    peer.received.take(*run);
    if (!peer.channel.has_no_packet_in_flight())
        receive_verifier->log_unconfirmed({&communicator, type.signature.times(count), site, envelope, bytes, true});
    count_checked_receive(peer, bytes);
    return true;
}

}  // namespace mpisafe
