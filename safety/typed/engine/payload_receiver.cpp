#include "safety/typed/engine/payload_receiver.hpp"

#include <algorithm>

#include "safety/typed/engine/receive_errors.hpp"

namespace mpisafe::typed::detail {
namespace {

// Lets the decoder unpack each segment while the later ones are in flight.
class PipelinedReader final : public Reader {
public:
    PipelinedReader(const EngineContext& context, Operation& operation, std::span<const std::byte> packed)
        : Reader(packed, context.limits.message_bytes, &operation.receive_blocks, operation.payload.block_bytes),
          transport_(*context.transport),
          operation_(operation),
          is_fully_received_(operation.transfers_done == operation.transfers.size()) {}

private:
    std::size_t receive_segment() override {
        if (is_fully_received_) return Reader::receive_segment();
        const auto [handle, bytes] = operation_.transfers[operation_.transfers_done++];
        std::optional<ReceiveInfo> info;
        for (Backoff backoff; !(info = transport_.test_receive(handle));) backoff.pause();
        if (info->bytes != bytes) throw_damaged();
        return bytes;
    }

    Transport& transport_;
    Operation& operation_;
    bool is_fully_received_;
};

}  // namespace

PayloadReceiver::PayloadReceiver(EngineContext& context, PayloadQueue& queue) : context_(context), queue_(queue) {
    discard_buffer_.reserve(max_fragment_bytes);
}

void PayloadReceiver::advance(Operation& operation) {
    const PayloadInfo& payload = operation.payload;
    if (operation.stage == Stage::awaiting_payload_order) {
        if (payload.fragment_count != 0 && !is_next_in_order(operation)) return;
        post_packed_data_receives(operation);
    }
    if (operation.stage == Stage::awaiting_packed_data) {
        if (!operation.is_blocking && !test_fragments(operation)) return;
        const std::byte* const packed =
            payload.is_packed_data_inline() ? &operation.header[inline_data_offset] : operation.scratch.data();
        decode(operation, {packed, payload.packed_bytes});
    }
    if (test_fragments(operation)) operation.progress->complete(operation);
}

bool PayloadReceiver::is_next_in_order(Operation& operation) {
    const MatchKey key(operation.status.source, operation.status.tag);
    const auto matches_key = [&](const Operation& other) {
        return may_match(other.status.source, other.status.tag, key);
    };
    for (auto next = queue_.begin(); &*next != &operation;) {
        Operation& earlier = *next;
        if (!matches_key(earlier)) {
            ++next;
            continue;
        }
        const bool is_done = context_.progress->advance(earlier);
        if (!is_done && earlier.payload_queue_hook.is_linked() && matches_key(earlier)) return false;
        next = queue_.begin();  // advance() may have removed any number of entries
    }
    return true;
}

void PayloadReceiver::post_packed_data_receives(Operation& operation) {
    const PayloadInfo& payload = operation.payload;
    const bool is_verbatim = operation.buffer.decode == nullptr;
    std::byte* target = nullptr;
    try {
        if (operation.error) return discard_fragments(operation);
        if (!is_verbatim && !payload.is_packed_data_inline())
            context_.progress->acquire_scratch(operation).reserve(payload.packed_bytes);
        target = is_verbatim ? operation.buffer.resize_for(payload.count) : operation.scratch.data();
    } catch (const std::bad_alloc&) {
        store_error(operation);
        return discard_fragments(operation);
    }
    operation.stage = is_verbatim ? Stage::awaiting_fragments : Stage::awaiting_packed_data;
    if (!payload.is_packed_data_inline()) {
        post_fragment_receives(operation, {target, payload.packed_bytes}, payload.packed_fragment_bytes);
    } else if (is_verbatim) {
        copy_bytes(target, &operation.header[sizeof(TypeTag)], payload.packed_bytes);
    }
}

void PayloadReceiver::decode(Operation& operation, std::span<const std::byte> packed) {
    if (operation.error) return discard_fragments(operation);
    operation.receive_blocks.clear();
    try {
        PipelinedReader reader(context_, operation, packed);
        operation.buffer.decode_message(operation.payload.count, reader);
        std::size_t fragment_count = 0;
        for (const std::span block : operation.receive_blocks) fragment_count += count_fragments(block.size());
        if (fragment_count != operation.payload.fragment_count) Reader::throw_damaged();
    } catch (...) {
        store_error(operation);
        return discard_fragments(operation);
    }
    operation.stage = Stage::awaiting_fragments;
    for (const std::span block : operation.receive_blocks) post_fragment_receives(operation, block, max_fragment_bytes);
}

void PayloadReceiver::post_fragment_receives(Operation& operation, std::span<std::byte> target,
                                             std::size_t fragment_bytes) {
    const Envelope envelope{operation.status.source, operation.status.tag, Channel::payload};
    for (std::size_t offset = 0; offset < target.size(); offset += fragment_bytes, --operation.payload.fragment_count) {
        const std::span fragment = target.subspan(offset, std::min(fragment_bytes, target.size() - offset));
        if (!operation.is_blocking || fragment_bytes != max_fragment_bytes) {
            operation.transfers.push_back({context_.transport->start_receive(envelope, fragment), fragment.size()});
        } else if (context_.transport->receive(envelope, fragment).bytes != fragment.size()) {
            operation.error = std::make_exception_ptr(make_size_error(operation.status));
        }
    }
    if (operation.payload.fragment_count == 0) operation.payload_queue_hook.unlink();
}

bool PayloadReceiver::test_fragments(Operation& operation) {
    for (std::size_t& done = operation.transfers_done; done < operation.transfers.size(); ++done) {
        const std::optional<ReceiveInfo> info = context_.transport->test_receive(operation.transfers[done].handle);
        if (!info) return false;
        if (info->bytes != operation.transfers[done].bytes)
            operation.error = std::make_exception_ptr(make_size_error(operation.status));
    }
    return true;
}

// Unblocks the sender, and drains the payload channel for its next message. Each fragment needs a full-size buffer,
// since Open MPI 4 overruns the buffer of a truncated receive.
void PayloadReceiver::discard_fragments(Operation& operation) {
    operation.stage = Stage::awaiting_fragments;
    for (; operation.payload.fragment_count > 0; --operation.payload.fragment_count) {
        context_.transport->receive({operation.status.source, operation.status.tag, Channel::payload},
                                    {discard_buffer_.data(), max_fragment_bytes});
    }
}

}  // namespace mpisafe::typed::detail
