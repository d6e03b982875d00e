#include "safety/typed/engine/context.hpp"

#include <algorithm>

#include "safety/typed/base/error.hpp"

namespace mpisafe::typed::detail {

EngineContext::EngineContext(Engine& owner, std::unique_ptr<Transport> own_transport, Limits own_limits)
    : engine(owner),
      transport(std::move(own_transport)),
      progress(Progress::get_for_this_thread()),
      limits(own_limits),
      peer_count(transport->size()),
      headerless(*transport, progress->pending_work_count(), std::min(limits.bare_bytes, max_fragment_bytes)) {}

void EngineContext::require_open() const {
    if (!is_open()) throw Error(Fault::closed, "the communicator is closed");
}

void EngineContext::validate_rank_and_tag(int rank, int tag, bool is_receive) const {
    if (!is_peer(rank)) {
        require_open();
        if (rank != nobody && !(is_receive && rank == any_source)) {
            throw Error(Fault::invalid_argument, (is_receive ? "source=" : "dest=") + std::to_string(rank) +
                                                     " is not a rank of a communicator of size " +
                                                     std::to_string(peer_count));
        }
    }
    if (!is_valid_tag(tag) && !(is_receive && tag == any_tag)) {
        throw Error(Fault::invalid_argument,
                    "tag=" + std::to_string(tag) + " is not between 0 and " + std::to_string(max_tag));
    }
}

void EngineContext::post_send(Operation& operation, Envelope envelope, std::span<const std::byte> bytes) const {
    if (operation.is_blocking) return transport->send(envelope, bytes);
    operation.transfers.push_back({transport->start_send(envelope, bytes), bytes.size()});
}

}  // namespace mpisafe::typed::detail
