// Receives the payload of a message whose header has been parsed, or discards it if the header was rejected.
#pragma once

#include "safety/typed/engine/context.hpp"

namespace mpisafe::typed::detail {

class PayloadReceiver {
public:
    PayloadReceiver(EngineContext& context, PayloadQueue& queue);

    // For the stages from `awaiting_payload_order` on.
    void advance(Operation& operation);
    // Whether `operation` may post on the payload channel now. Fragments arrive in the order of their headers, so every
    // earlier receive that matches the same source and tag must post first; this function advances those receives.
    bool is_next_in_order(Operation& operation);

private:
    void post_packed_data_receives(Operation& operation);
    void decode(Operation& operation, std::span<const std::byte> packed);
    void post_fragment_receives(Operation& operation, std::span<std::byte> target, std::size_t fragment_bytes);
    bool test_fragments(Operation& operation);
    void discard_fragments(Operation& operation);

    EngineContext& context_;
    PayloadQueue& queue_;
    ScratchBuffer discard_buffer_;  // its pages stay untouched until a message is discarded
};

}  // namespace mpisafe::typed::detail
