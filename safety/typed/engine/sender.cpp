#include "safety/typed/engine/sender.hpp"

#include <algorithm>

namespace mpisafe::typed::detail {
namespace {

bool fits_short_header(const SendBuffer& buffer) {
    return buffer.encode == nullptr && buffer.as_bytes().size() <= max_inline_bytes;
}

// Writes a TypeTag and the elements.
inline std::span<const std::byte> write_short_header(std::byte* header, const SendBuffer& buffer,
                                                     const SendPlan& plan) {
    const TypeTag type_tag(buffer.type->id, false, plan.has_elision_request);
    const std::span bytes = buffer.as_bytes();
    std::memcpy(header, &type_tag, sizeof type_tag);
    copy_bytes(header + sizeof type_tag, bytes.data(), bytes.size());
    return {header, sizeof type_tag + bytes.size()};
}

// Writes a TypeTag, `payload`, and `packed` if it is inline.
std::span<const std::byte> write_long_header(std::byte* header, const SendBuffer& buffer, const SendPlan& plan,
                                             const PayloadInfo& payload, const std::byte* packed) {
    const TypeTag type_tag(buffer.type->id, true, plan.has_elision_request);
    const std::size_t inline_bytes = payload.is_packed_data_inline() ? payload.packed_bytes : 0;
    std::memcpy(header, &type_tag, sizeof type_tag);
    std::memcpy(header + sizeof type_tag, &payload, sizeof payload);
    copy_bytes(header + inline_data_offset, packed, inline_bytes);
    return {header, inline_data_offset + inline_bytes};
}

}  // namespace

// Fast path: a verbatim message of at most one fragment, whose type `dest` knows, needs no Operation.
void Sender::send(const SendBuffer& buffer, int dest, int tag) {
    EngineContext& context = context_;
    const std::span bytes = buffer.as_bytes();
    if (buffer.encode != nullptr || bytes.size() > max_fragment_bytes || !context.is_peer(dest) ||
        !EngineContext::is_valid_tag(tag) || !types_.is_known_to(dest, *buffer.type) || !context.headerless.may_block())
        [[unlikely]] {
        start_send(buffer, dest, tag, true).wait();
        return;
    }
    const SendPlan plan = context.headerless.sender_table.plan_send({{dest, tag}, buffer.type, buffer.count});
    ++context.headerless.message_balance;
    if (plan.is_headerless) return context.transport->send({dest, tag, Channel::header}, bytes);
    const bool is_short = fits_short_header(buffer);
    std::byte* const storage = context.blocking_header.data();
    const std::span header =
        is_short
            ? write_short_header(storage, buffer, plan)
            : write_long_header(storage, buffer, plan, PayloadInfo::create(buffer.count, bytes.size()), bytes.data());
    const bool redirects = plan.uses_payload_channel(header.size());
    if (redirects) context.transport->send({dest, tag, Channel::header}, {});
    context.transport->send({dest, tag, redirects ? Channel::payload : Channel::header}, header);
    if (!is_short) context.transport->send({dest, tag, Channel::payload}, bytes);
}

OperationHandle Sender::start_send(const SendBuffer& buffer, int dest, int tag, bool waits_immediately) {
    context_.validate_rank_and_tag(dest, tag, false);
    if (dest != nobody && !types_.is_known_to(dest, *buffer.type)) types_.send_definitions(dest, *buffer.type);
    const bool is_blocking = waits_immediately && context_.headerless.may_block();
    Operation& operation = context_.acquire_operation(Stage::sending);
    operation.is_blocking = is_blocking;
    OperationHandle handle(operation);
    if (dest == nobody) return handle;
    const Message message{operation, buffer, dest, tag,
                          context_.headerless.sender_table.plan_send({{dest, tag}, buffer.type, buffer.count})};
    if (message.plan.is_headerless) {
        context_.post_send(operation, {dest, tag, Channel::header}, buffer.as_bytes());
        ++context_.headerless.message_balance;
    } else if (fits_short_header(buffer)) {
        post_header(message, write_short_header(operation.header.data(), buffer, message.plan));
    } else if (buffer.encode == nullptr) {
        post_packed(message, buffer.as_bytes(), {});
    } else {
        pack_and_post(message, waits_immediately);
    }
    return handle;
}

void Sender::post_packed(const Message& message, std::span<const std::byte> packed, const Writer::Blocks& blocks) {
    post_payload_info(message, PayloadInfo::create(message.buffer.count, packed.size(), blocks), packed.data());
    const auto post_fragments = [&](std::span<const std::byte> bytes) {
        for (std::size_t offset = 0; offset < bytes.size(); offset += max_fragment_bytes) {
            context_.post_send(message.operation, {message.dest, message.tag, Channel::payload},
                               bytes.subspan(offset, std::min(max_fragment_bytes, bytes.size() - offset)));
        }
    };
    if (packed.size() > max_inline_bytes) post_fragments(packed);
    for (const std::span block : blocks) post_fragments(block);
}

// Segments are sent eagerly. For flow control their header is synchronous, so that a sender cannot exhaust the
// receiver's memory.
void Sender::post_payload_info(const Message& message, const PayloadInfo& payload, const std::byte* packed) {
    post_header(message,
                write_long_header(message.operation.header.data(), message.buffer, message.plan, payload, packed),
                payload.packed_fragment_bytes != max_fragment_bytes);
}

void Sender::post_header(const Message& message, std::span<const std::byte> header, bool is_synchronous) {
    Envelope envelope{message.dest, message.tag, Channel::header};
    if (message.plan.uses_payload_channel(header.size())) {
        context_.post_send(message.operation, envelope, {});
        envelope.channel = Channel::payload;
    }
    if (is_synchronous) {
        message.operation.transfers.push_back(
            {context_.transport->start_synchronous_send(envelope, header), header.size()});
    } else {
        context_.post_send(message.operation, envelope, header);
    }
    ++context_.headerless.message_balance;
}

void Sender::advance(Operation& operation) const {
    for (std::size_t& done = operation.transfers_done; done < operation.transfers.size(); ++done) {
        if (!context_.transport->test_send(operation.transfers[done].handle)) return;
    }
    operation.progress->complete(operation);
}

}  // namespace mpisafe::typed::detail
