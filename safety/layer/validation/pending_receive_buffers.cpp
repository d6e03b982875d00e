// Searches the receive FIFO and the buffer index for the owner of a buffer.
#include "safety/layer/validation/pending_receive_buffers.hpp"

#include "safety/layer/runtime/request_status.hpp"

namespace mpisafe {

bool BufferOwner::has_received() const {
    return operation != nullptr ? operation->has_received() : has_finished(request);
}

[[gnu::noinline]] std::optional<BufferOwner> PendingReceiveBuffers::search(const Footprint& footprint) {
    if (!process->are_completions_interposed) return std::nullopt;
    if (auto owner = search_fifo_(footprint)) return owner;
    const auto* buffer = static_cast<const OwnedBuffer*>(index_.find(footprint));
    return buffer != nullptr ? std::optional(BufferOwner{buffer->site, MPI_REQUEST_NULL, buffer->owner}) : std::nullopt;
}

}  // namespace mpisafe
