// The receiving side of the protocol in wire/wire_format.hpp: the state machine of a receive, from posting to
// completion.
#pragma once

#include "safety/typed/engine/elision_handshake.hpp"
#include "safety/typed/engine/header_validation.hpp"
#include "safety/typed/engine/payload_receiver.hpp"

namespace mpisafe::typed::detail {

class Receiver {
public:
    Receiver(EngineContext& context, TypeRegistry& types)
        : context_(context), validator_(context, types), payloads_(context, queue_), handshake_(context, queue_) {}

    Status receive(const ReceiveBuffer& buffer, int source, int tag);
    OperationHandle start_receive(const ReceiveBuffer& buffer, int source, int tag);

    // These continue a receive that the headerless path posted directly on the transport: one that is still pending,
    // and one that completed without a raw message.
    OperationHandle adopt_pending_receive(const ReceiveBuffer& buffer, int source, int tag, Transport::Handle handle);
    OperationHandle adopt_completed_receive(const ReceiveBuffer& buffer, ReceiveInfo info);

    void advance(Operation& operation);
    // If `operation` is an unmatched receive, completes it with Fault::closed and `reason`.
    void cancel(Operation& operation, const char* reason);

    // For shutdown.
    void cancel_all(const char* reason);
    // Posts a wildcard receive without a buffer, which discards the message that it matches.
    Operation& start_discarding_receive();
    [[nodiscard]] std::int64_t sent_reply_count() const { return handshake_.sent_reply_count(); }

private:
    Operation& create_operation(const ReceiveBuffer& buffer, int source, int tag);
    void post_header_receive(Operation& operation);
    void handle_first_transfer(Operation& operation, const ReceiveInfo& info);
    void handle_raw_message(Operation& operation, const MessageShape& shape);
    void handle_header(Operation& operation, std::size_t bytes);
    bool try_receive_redirected_header(Operation& operation);

    EngineContext& context_;
    PayloadQueue queue_;
    std::uint64_t next_sequence_number_ = 0;
    HeaderValidator validator_;
    PayloadReceiver payloads_;
    ElisionHandshake handshake_;
};

}  // namespace mpisafe::typed::detail
