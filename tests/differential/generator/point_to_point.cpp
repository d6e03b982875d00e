// Point-to-point scenarios. Except in run_wildcard_race, each receive can match only one message.
#include <algorithm>

#include "tests/differential/generator/scenarios.hpp"

namespace differential {
namespace {

constexpr int unused_tag = 32767;

enum class SendMode { standard, synchronous, buffered, ready };

struct Message {
    int source = 0;
    int destination = 0;
    int tag = 0;
    Signature signature;
};

// A tag identifies its source, so MPI_ANY_SOURCE is deterministic. Runs of equal messages reach the layer's caches.
std::vector<Message> draw_messages(Context& context, int message_count, bool has_distinct_tags = false) {
    Random& random = context.shared_random;
    std::vector<Message> messages;
    Message message;
    for (int index = 0; index < message_count; ++index) {
        if (index == 0 || random.draw_one_in(3)) {
            message.source = random.draw_below(context.size);
            message.destination = random.draw_below(context.size);
        }
        if (index == 0 || random.draw_one_in(2)) message.signature = draw_signature(random);
        message.tag = (has_distinct_tags ? index : random.choose({0, 0, 0, 1, 2, 500})) * context.size + message.source;
        messages.push_back(message);
    }
    return messages;
}

std::string format_message(const char* function, const Message& message) {
    return format_values(function, message.source, "->", message.destination, "tag", message.tag, "elements",
                         message.signature.element_count);
}

SharedBuffer create_message_buffer(Context& context, Signature signature, bool is_receive) {
    Random& random = context.local_random;
    if (is_receive && random.draw_one_in(3)) signature.element_count += random.draw_below(9);
    auto buffer = std::make_shared<Buffer>(random, signature);
    if (random.draw_one_in(10)) buffer->pack(context.comm);
    return buffer;
}

SendMode draw_send_mode(Random& random, bool is_receive_posted) {
    if (is_receive_posted && random.draw_one_in(4)) return SendMode::ready;
    return random.choose({SendMode::standard, SendMode::standard, SendMode::synchronous, SendMode::buffered});
}

// Calls the one of four functions that `mode` selects, in the order of SendMode.
#define CALL_IN_MODE(mode, standard_function, synchronous_function, buffered_function, ready_function, ...) \
    ((mode) == SendMode::standard      ? CALL(standard_function, __VA_ARGS__)                               \
     : (mode) == SendMode::synchronous ? CALL(synchronous_function, __VA_ARGS__)                            \
     : (mode) == SendMode::buffered    ? CALL(buffered_function, __VA_ARGS__)                               \
                                       : CALL(ready_function, __VA_ARGS__))

void send_blocking(Context& context, const Message& message, SendMode mode) {
    const SharedBuffer buffer = create_message_buffer(context, message.signature, false);
    CALL_IN_MODE(mode, MPI_Send, MPI_Ssend, MPI_Bsend, MPI_Rsend, buffer->data(), buffer->count, buffer->type,
                 message.destination, message.tag, context.comm);
}

void start_send(Context& context, RequestSet& requests, const Message& message, SendMode mode) {
    const SharedBuffer buffer = create_message_buffer(context, message.signature, false);
    Request& request = requests.add(format_message("send", message), buffer);
    CALL_IN_MODE(mode, MPI_Isend, MPI_Issend, MPI_Ibsend, MPI_Irsend, buffer->data(), buffer->count, buffer->type,
                 message.destination, message.tag, context.comm, &request.handle);
    if (can_free_type_during_send && context.local_random.draw_one_in(3)) buffer->free_type();
    // A buffered send no longer needs its buffer, so its request may be freed at once.
    if (mode == SendMode::buffered && context.local_random.draw_one_in(2)) CALL(MPI_Request_free, &request.handle);
}

struct Envelope {
    int source;
    int tag;
};

// MPI_ANY_TAG is deterministic only if receives are posted in the order of their sends.
Envelope draw_envelope(Random& random, const Message& message, bool is_in_send_order) {
    if (random.draw_one_in(5)) return {MPI_ANY_SOURCE, message.tag};
    if (is_in_send_order && random.draw_one_in(4)) return {message.source, MPI_ANY_TAG};
    return {message.source, message.tag};
}

void start_receive(Context& context, RequestSet& requests, const Message& message, Envelope envelope) {
    const SharedBuffer buffer = create_message_buffer(context, message.signature, true);
    Request& request = requests.add(format_message("receive", message), buffer, StatusFields::all);
    CALL(MPI_Irecv, buffer->data(), buffer->count, buffer->type, envelope.source, envelope.tag, context.comm,
         &request.handle);
    if (context.local_random.draw_one_in(3)) buffer->free_type();
}

// Returns MPI_MESSAGE_NULL unless it chose a matched probe.
MPI_Message probe_message(Context& context, const Message& message, Envelope envelope) {
    MPI_Message matched = MPI_MESSAGE_NULL;
    MPI_Status status{};
    const auto [source, tag] = envelope;
    const int form = context.local_random.draw_below(4);
    if (form == 0) CALL(MPI_Probe, source, tag, context.comm, &status);
    if (form == 1) CALL(MPI_Mprobe, source, tag, context.comm, &matched, &status);
    for (int flag = form != 2; !flag;) CALL(MPI_Iprobe, source, tag, context.comm, &flag, &status);
    for (int flag = form != 3; !flag;) CALL(MPI_Improbe, source, tag, context.comm, &flag, &matched, &status);
    record(format_message("probe", message), format_status(status));
    return matched;
}

// May block until the send has started.
void receive_in_any_form(Context& context, RequestSet& requests, const Message& message, bool is_in_send_order) {
    Random& random = context.local_random;
    const Envelope envelope = draw_envelope(random, message, is_in_send_order);
    MPI_Message matched = random.draw_one_in(3) ? probe_message(context, message, envelope) : MPI_MESSAGE_NULL;
    const bool is_blocking = random.draw_one_in(2);
    if (!is_blocking && matched == MPI_MESSAGE_NULL) return start_receive(context, requests, message, envelope);

    const SharedBuffer buffer = create_message_buffer(context, message.signature, true);
    if (!is_blocking) {
        Request& request = requests.add(format_message("MPI_Imrecv", message), buffer, StatusFields::all);
        CALL(MPI_Imrecv, buffer->data(), buffer->count, buffer->type, &matched, &request.handle);
        return;
    }
    MPI_Status status{};
    if (matched == MPI_MESSAGE_NULL) {
        CALL(MPI_Recv, buffer->data(), buffer->count, buffer->type, envelope.source, envelope.tag, context.comm,
             &status);
    } else {
        CALL(MPI_Mrecv, buffer->data(), buffer->count, buffer->type, &matched, &status);
    }
    record(format_message("blocking receive", message), format_status(status), buffer->format_checksum());
}

void add_sends_first(Context& context, RequestSet& requests, std::vector<Message> messages, bool is_in_send_order) {
    for (const Message& message : messages) {
        if (message.source != context.rank) continue;
        start_send(context, requests, message, draw_send_mode(context.local_random, false));
    }
    context.inject_delay();
    if (!is_in_send_order) context.local_random.shuffle(messages);
    for (const Message& message : messages) {
        if (message.destination == context.rank) receive_in_any_form(context, requests, message, is_in_send_order);
    }
}

void add_receives_first(Context& context, RequestSet& requests, const std::vector<Message>& messages) {
    Random& random = context.local_random;
    for (const Message& message : messages) {
        if (message.destination != context.rank) continue;
        start_receive(context, requests, message, draw_envelope(random, message, true));
    }
    const bool is_receive_posted = context.shared_random.draw_one_in(2);
    if (is_receive_posted) CALL(MPI_Barrier, context.comm);
    context.inject_delay();
    for (const Message& message : messages) {
        if (message.source != context.rank) continue;
        const SendMode mode = draw_send_mode(random, is_receive_posted);
        if (random.draw_one_in(2)) {
            send_blocking(context, message, mode);
        } else {
            start_send(context, requests, message, mode);
        }
    }
}

void add_persistent_message(Context& context, RequestSet& requests, const Message& message,
                            std::vector<SharedBuffer>& send_buffers) {
    if (message.destination == context.rank) {
        const SharedBuffer buffer = create_message_buffer(context, message.signature, true);
        const Envelope envelope = draw_envelope(context.local_random, message, false);
        Request& request = requests.add(format_message("MPI_Recv_init", message), buffer, StatusFields::all);
        request.is_persistent = true;
        CALL(MPI_Recv_init, buffer->data(), buffer->count, buffer->type, envelope.source, envelope.tag, context.comm,
             &request.handle);
        if (context.local_random.draw_one_in(3)) buffer->free_type();
    }
    if (message.source == context.rank) {
        const SharedBuffer buffer = send_buffers.emplace_back(create_message_buffer(context, message.signature, false));
        SendMode mode = draw_send_mode(context.local_random, false);
        if (mode == SendMode::buffered && !can_restart_buffered_sends) mode = SendMode::standard;
        Request& request = requests.add(format_message("persistent send", message), buffer);
        request.is_persistent = true;
        CALL_IN_MODE(mode, MPI_Send_init, MPI_Ssend_init, MPI_Bsend_init, MPI_Rsend_init, buffer->data(), buffer->count,
                     buffer->type, message.destination, message.tag, context.comm, &request.handle);
    }
}

#if HAS_MPI_4_0
constexpr int partition_count = 4;

// Adds a partitioned transfer to the right neighbor, and returns the send request.
MPI_Request add_partitioned_ring(Context& context, RequestSet& requests) {
    const Signature signature{Element::integer, context.shared_random.choose({1, 16, 3000}), false};
    MPI_Request send_request = MPI_REQUEST_NULL;
    for (const bool is_send : {false, true}) {
        const auto buffer = std::make_shared<Buffer>(context.local_random, signature, partition_count);
        Request& request = requests.add(is_send ? "MPI_Psend_init" : "MPI_Precv_init", buffer);
        request.is_persistent = true;
        request.supports_polling = can_poll_all_request_kinds;
        if (is_send) {
            CALL(MPI_Psend_init, buffer->data(), partition_count, signature.element_count, MPI_INT,
                 context.get_right_rank(), unused_tag - 1, context.comm, MPI_INFO_NULL, &request.handle);
            send_request = request.handle;
        } else {
            CALL(MPI_Precv_init, buffer->data(), partition_count, signature.element_count, MPI_INT,
                 context.get_left_rank(), unused_tag - 1, context.comm, MPI_INFO_NULL, &request.handle);
        }
    }
    return send_request;
}
#endif

}  // namespace

void add_messages(Context& context, RequestSet& requests) {
    const int style = context.shared_random.draw_below(3);
    const bool is_in_send_order = style != 0;
    const auto messages = draw_messages(context, context.shared_random.draw_between(1, 30), !is_in_send_order);
    if (style == 2) {
        add_receives_first(context, requests, messages);
    } else {
        add_sends_first(context, requests, messages, is_in_send_order);
    }
}

void add_cancelled_receive(Context& context, RequestSet& requests) {
    const auto buffer = std::make_shared<Buffer>(context.local_random, draw_signature(context.local_random));
    const int source = context.local_random.choose({MPI_ANY_SOURCE, context.get_left_rank()});
    Request& request = requests.add("cancelled receive", buffer, StatusFields::all);
    CALL(MPI_Irecv, buffer->data(), buffer->count, buffer->type, source, unused_tag, context.comm, &request.handle);
    CALL(MPI_Cancel, &request.handle);
}

void run_messages(Context& context) {
    for (int round = context.shared_random.draw_between(1, 3); round > 0; --round) {
        RequestSet requests;
        add_messages(context, requests);
        requests.complete(context);
    }
}

// All ranks handle the messages in one global order, so blocking calls cannot deadlock.
void run_blocking_messages(Context& context) {
    RequestSet requests;
    for (const Message& message : draw_messages(context, context.shared_random.draw_between(5, 60))) {
        const SendMode mode = draw_send_mode(context.shared_random, false);
        if (message.source == context.rank) {
            send_blocking(context, message, message.destination == context.rank ? SendMode::buffered : mode);
        }
        if (message.destination == context.rank) receive_in_any_form(context, requests, message, true);
    }
    requests.complete(context);
}

// More pending messages than Open MPI has shared-memory fragments, with changing signatures.
void run_backlog(Context& context) {
    auto messages = draw_messages(context, context.shared_random.draw_between(600, 1500));
    const int source = context.shared_random.draw_below(context.size);
    for (Message& message : messages) {
        message.tag += source - message.source;
        message.source = source;
        message.destination = (source + 1) % context.size;
        if (!context.shared_random.draw_one_in(20)) message.signature.element_count %= 16;
    }
    RequestSet requests;
    add_sends_first(context, requests, messages, true);
    requests.complete(context);
}

void run_sendrecv(Context& context) {
    Random& random = context.shared_random;
    for (int tag = random.draw_between(1, 8); tag > 0; --tag) {
        Signature signature = draw_signature(random);
        const bool is_periodic = !random.draw_one_in(3);
        const bool allows_nonblocking = is_periodic && random.draw_one_in(2);
        if (allows_nonblocking && !isendrecv_accepts_derived_types)
            signature = {Element::integer, signature.element_count, false};
        const int destination =
            is_periodic || context.rank + 1 < context.size ? context.get_right_rank() : MPI_PROC_NULL;
        int source = is_periodic || context.rank > 0 ? context.get_left_rank() : MPI_PROC_NULL;
        if (source != MPI_PROC_NULL && context.local_random.draw_one_in(3)) source = MPI_ANY_SOURCE;
        const int receive_tag = context.local_random.choose({tag, MPI_ANY_TAG});
        Buffer sent(context.local_random, signature);
        const auto received = std::make_shared<Buffer>(context.local_random, signature);
        const bool replaces = context.local_random.draw_one_in(3);
        context.inject_delay();
#if HAS_MPI_4_0
        if (allows_nonblocking && context.local_random.draw_one_in(2)) {
            RequestSet requests;
            Request& request = requests.add(replaces ? "MPI_Isendrecv_replace" : "MPI_Isendrecv", received,
                                            isendrecv_sets_status ? StatusFields::all : StatusFields::none);
            if (replaces) {
                CALL(MPI_Isendrecv_replace, received->data(), received->count, received->type, destination, tag, source,
                     receive_tag, context.comm, &request.handle);
            } else {
                CALL(MPI_Isendrecv, sent.data(), sent.count, sent.type, destination, tag, received->data(),
                     received->count, received->type, source, receive_tag, context.comm, &request.handle);
            }
            requests.complete(context);
            continue;
        }
#endif
        MPI_Status status{};
        if (replaces) {
            CALL(MPI_Sendrecv_replace, received->data(), received->count, received->type, destination, tag, source,
                 receive_tag, context.comm, &status);
        } else {
            CALL(MPI_Sendrecv, sent.data(), sent.count, sent.type, destination, tag, received->data(), received->count,
                 received->type, source, receive_tag, context.comm, &status);
        }
        record(replaces ? "MPI_Sendrecv_replace" : "MPI_Sendrecv", format_status(status), received->format_checksum());
    }
}

// The arrival order is not deterministic, so the results are sorted.
void run_wildcard_race(Context& context) {
    constexpr int max_element_count = 3000;
    const int root = context.shared_random.draw_below(context.size);
    const int message_count = context.shared_random.draw_between(1, 10);
    context.inject_delay();
    if (context.rank != root) {
        for (int tag = 0; tag < message_count; ++tag) {
            const Signature signature{Element::integer, context.local_random.choose({1, 7, max_element_count})};
            send_blocking(context, {context.rank, root, tag, signature}, draw_send_mode(context.local_random, false));
        }
        return;
    }
    Trace results;
    for (int index = 0; index < message_count * (context.size - 1); ++index) {
        Random same_layout(0);
        Buffer buffer(same_layout, {Element::integer, max_element_count});
        MPI_Status status{};
        CALL(MPI_Recv, buffer.data(), buffer.count, buffer.type, MPI_ANY_SOURCE, MPI_ANY_TAG, context.comm, &status);
        results.push_back(format_values("wildcard receive", format_status(status), buffer.format_checksum()));
    }
    std::ranges::sort(results);
    for (const std::string& result : results) record(result);
}

void run_persistent(Context& context) {
    Random& random = context.shared_random;
    RequestSet requests;
    std::vector<SharedBuffer> send_buffers;
    for (const Message& message : draw_messages(context, random.draw_between(1, 12), true)) {
        add_persistent_message(context, requests, message, send_buffers);
    }
#if HAS_MPI_4_0
    if (has_usable_persistent_collectives && random.draw_one_in(2)) add_persistent_collective(context, requests);
    const MPI_Request partitioned_send =
        random.draw_one_in(2) ? add_partitioned_ring(context, requests) : MPI_REQUEST_NULL;
#endif
    for (int round = random.draw_between(1, 4); round > 0; --round) {
        for (const SharedBuffer& buffer : send_buffers) buffer->fill(context.local_random);
        requests.start_persistent(context.local_random);
#if HAS_MPI_4_0
        if (partitioned_send != MPI_REQUEST_NULL) {
            CALL(MPI_Pready, partition_count - 1, partitioned_send);
            CALL(MPI_Pready_range, 0, partition_count - 2, partitioned_send);
        }
#endif
        if (random.draw_one_in(3)) add_cancelled_receive(context, requests);
        if (random.draw_one_in(3)) add_generalized_request(context, requests);
        requests.complete(context);
    }
}

}  // namespace differential
