#include "safety/typed/engine/receiver.hpp"

#include "safety/typed/engine/receive_errors.hpp"

namespace mpisafe::typed::detail {

// Fast path: a message that matches `buffer` exactly needs no Operation.
Status Receiver::receive(const ReceiveBuffer& buffer, int source, int tag) {
    EngineContext& context = context_;
    if (!context.is_peer(source) || !EngineContext::is_valid_tag(tag)) [[unlikely]]
        context.validate_rank_and_tag(source, tag, true);
    if (source == nobody || !context.headerless.may_block() ||
        context.headerless.receiver_table.get_max_transfer_bytes(source, tag) > max_header_bytes) [[unlikely]]
        return start_receive(buffer, source, tag).wait();
    const std::span target = buffer.as_writable_bytes();
    const bool has_payload_info = target.size() > max_inline_bytes;
    const ReceiveInfo info = context.transport->receive({source, tag, Channel::header}, context.blocking_header);
    if (!validator_.matches_exactly(buffer, context.blocking_header.data(), info, has_payload_info)) [[unlikely]] {
        Operation& operation = create_operation(buffer, source, tag);
        operation.is_blocking = true;
        copy_bytes(operation.header.data(), context.blocking_header.data(), info.bytes);
        try {
            handle_first_transfer(operation, info);
        } catch (...) {
            context.progress->fail(operation, std::current_exception());
        }
        return OperationHandle(operation).wait();
    }
    --context.headerless.message_balance;
    if (!has_payload_info) {
        copy_bytes(target.data(), &context.blocking_header[sizeof(TypeTag)], target.size());
    } else if (context.transport->receive({info.source, info.tag, Channel::payload}, target).bytes != target.size()) {
        throw make_size_error({info.source, info.tag});
    }
    return {info.source, info.tag, buffer.count};
}

Operation& Receiver::create_operation(const ReceiveBuffer& buffer, int source, int tag) {
    Operation& operation = context_.acquire_operation(Stage::awaiting_header);
    operation.buffer = buffer;
    operation.status = {source, tag, 0};
    operation.target = ReceiveTarget::header;
    operation.has_wildcard = source == any_source || tag == any_tag;
    operation.sequence_number = next_sequence_number_++;
    queue_.push_back(operation);
    return operation;
}

OperationHandle Receiver::start_receive(const ReceiveBuffer& buffer, int source, int tag) {
    context_.validate_rank_and_tag(source, tag, true);
    Operation& operation = create_operation(buffer, source, tag);
    try {
        if (source == nobody) {
            context_.progress->complete(operation);
        } else {
            post_header_receive(operation);
        }
    } catch (...) {
        context_.progress->fail(operation, std::current_exception());
    }
    return OperationHandle(operation);
}

Operation& Receiver::start_discarding_receive() {
    Operation& operation = create_operation({}, any_source, any_tag);
    post_header_receive(operation);
    return operation;
}

void Receiver::post_header_receive(Operation& operation) {
    const ReceiverElisionTable& table = context_.headerless.receiver_table;
    const ReceiveBuffer& buffer = operation.buffer;
    const Envelope envelope{operation.status.source, operation.status.tag, Channel::header};
    std::span<std::byte> target = operation.header;
    if (table.guarantees({{envelope.rank, envelope.tag}, buffer.type, buffer.count})) {
        operation.target = ReceiveTarget::user_buffer;
        target = buffer.as_writable_bytes();
    } else if (const std::size_t max_bytes = table.get_max_transfer_bytes(envelope.rank, envelope.tag);
               max_bytes > max_header_bytes) {
        operation.target = ReceiveTarget::scratch;
        context_.progress->acquire_scratch(operation).reserve(max_bytes);
        target = {operation.scratch.data(), max_bytes};
    }
    operation.transfers.push_back({context_.transport->start_receive(envelope, target), 0});
}

OperationHandle Receiver::adopt_pending_receive(const ReceiveBuffer& buffer, int source, int tag,
                                                Transport::Handle handle) {
    Operation& operation = create_operation(buffer, source, tag);
    operation.target = ReceiveTarget::user_buffer;
    operation.transfers.push_back({handle, 0});
    return OperationHandle(operation);
}

OperationHandle Receiver::adopt_completed_receive(const ReceiveBuffer& buffer, ReceiveInfo info) {
    Operation& operation = create_operation(buffer, info.source, info.tag);
    operation.target = ReceiveTarget::user_buffer;
    --context_.headerless.message_balance;
    operation.stage = Stage::awaiting_redirect_order;
    if (info.bytes != 0) context_.progress->fail(operation, std::make_exception_ptr(make_size_error(operation.status)));
    return OperationHandle(operation);
}

// Classifies the transfer on the header channel by its size: a raw message, a redirect or a header.
void Receiver::handle_first_transfer(Operation& operation, const ReceiveInfo& info) {
    using State = ReceiverElisionTable::State;
    --context_.headerless.message_balance;
    operation.transfers.clear();
    operation.status = {info.source, info.tag, 0};
    operation.stage = Stage::awaiting_redirect_order;
    ReceiverElisionTable::Entry* const entry = context_.headerless.receiver_table.find({info.source, info.tag});
    const bool is_raw = entry != nullptr && entry->is_raw_message(info.bytes);
    if (is_raw) {
        if (entry->state == State::accepted) entry->state = State::active;
        handle_raw_message(operation, entry->shape);
    }
    if (entry != nullptr && entry->needs_reply()) handshake_.try_reply(*entry);
    if (is_raw || info.bytes == 0) return;
    if (operation.target == ReceiveTarget::user_buffer || info.bytes > max_header_bytes)
        throw make_size_error(operation.status);
    if (operation.target == ReceiveTarget::scratch)
        copy_bytes(operation.header.data(), operation.scratch.data(), info.bytes);
    handle_header(operation, info.bytes);
}

void Receiver::handle_raw_message(Operation& operation, const MessageShape& shape) {
    operation.status.count = shape.count;
    if (operation.target != ReceiveTarget::user_buffer) {
        try {
            operation.payload = {.count = shape.count, .packed_bytes = shape.size_bytes()};
            validator_.check_against_buffer(operation, shape.type->definition);
            copy_bytes(operation.buffer.resize_for(shape.count),
                       operation.target == ReceiveTarget::scratch ? operation.scratch.data() : operation.header.data(),
                       shape.size_bytes());
        } catch (...) {
            store_error(operation);
        }
    }
    operation.progress->complete(operation);
}

void Receiver::handle_header(Operation& operation, std::size_t bytes) {
    operation.stage = Stage::awaiting_payload_order;
    TypeTag type_tag;
    if (bytes >= sizeof type_tag) std::memcpy(&type_tag, operation.header.data(), sizeof type_tag);
    try {
        validator_.parse_and_check(operation, type_tag, bytes);
    } catch (...) {
        store_error(operation);
    }
    if (type_tag.has_valid_parity() && type_tag.has_elision_request())
        handshake_.handle_request(operation, next_sequence_number_);
}

void Receiver::advance(Operation& operation) {
    if (operation.stage == Stage::awaiting_header) {
        const std::optional<ReceiveInfo> info = context_.transport->test_receive(operation.transfers.front().handle);
        if (!info) return;
        const ReceiveBuffer& buffer = operation.buffer;
        if (operation.target == ReceiveTarget::header &&
            validator_.matches_exactly(buffer, operation.header.data(), *info, false)) {
            --context_.headerless.message_balance;
            copy_bytes(buffer.as_writable_bytes().data(), &operation.header[sizeof(TypeTag)], buffer.size_bytes());
            operation.status = {info->source, info->tag, buffer.count};
            return operation.progress->complete(operation);
        }
        handle_first_transfer(operation, *info);
        if (operation.stage == Stage::done) return;
    }
    if (operation.stage <= Stage::awaiting_redirected_header && !try_receive_redirected_header(operation)) return;
    payloads_.advance(operation);
}

bool Receiver::try_receive_redirected_header(Operation& operation) {
    const Status& status = operation.status;
    if (operation.stage == Stage::awaiting_redirect_order) {
        if (!payloads_.is_next_in_order(operation)) return false;
        if (validator_.is_desynchronized(status.source))
            throw Error(Fault::damaged, corrupt_header_text + format_source(status));
        operation.transfers.push_back(
            {context_.transport->start_receive({status.source, status.tag, Channel::payload}, operation.header), 0});
        operation.stage = Stage::awaiting_redirected_header;
    }
    const std::optional<ReceiveInfo> info = context_.transport->test_receive(operation.transfers.front().handle);
    if (!info) return false;
    operation.transfers.clear();
    handle_header(operation, info->bytes);
    return true;
}

void Receiver::cancel(Operation& operation, const char* reason) {
    if (operation.stage != Stage::awaiting_header) return;
    try {
        const Transport::Handle handle = operation.transfers.front().handle;
        if (context_.transport->try_cancel_receive(handle))
            return context_.progress->fail(operation, std::make_exception_ptr(Error(Fault::closed, reason)));
        if (const std::optional<ReceiveInfo> info = context_.transport->test_receive(handle))
            handle_first_transfer(operation, *info);
    } catch (...) {
        context_.progress->fail(operation, std::current_exception());
    }
}

void Receiver::cancel_all(const char* reason) {
    for (auto next = queue_.begin(); next != queue_.end();) cancel(*next++, reason);
}

}  // namespace mpisafe::typed::detail
