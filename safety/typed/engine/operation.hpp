// The state of one pending send or receive.
#pragma once

#include <boost/intrusive/list.hpp>
#include <exception>

#include "safety/typed/base/transport.hpp"
#include "safety/typed/encodings/erased_buffers.hpp"
#include "safety/typed/engine/operation_handle.hpp"
#include "safety/typed/wire/wire_format.hpp"

namespace mpisafe::typed::detail {

class Engine;
class Progress;

// A receive passes through the stages in this order, and may skip some.
enum class Stage : std::uint8_t {
    sending,
    awaiting_header,
    awaiting_redirect_order,  // earlier receives must post on the payload channel first
    awaiting_redirected_header,
    awaiting_payload_order,  // likewise
    awaiting_packed_data,    // which is then decoded
    awaiting_fragments,      // which are received in place
    done,
};

// The buffer that a receive posts on the header channel.
enum class ReceiveTarget : std::uint8_t {
    header,
    scratch,      // a raw message larger than `max_header_bytes` may match
    user_buffer,  // only a raw message of the buffer's type and count, or a redirect, can match
};

struct Operation {
    using Hook = boost::intrusive::list_member_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;
    template <Hook Operation::*hook>
    using List = boost::intrusive::list<Operation, boost::intrusive::member_hook<Operation, Hook, hook>,
                                        boost::intrusive::constant_time_size<false>>;

    struct Transfer {
        Transport::Handle handle;
        std::size_t bytes;
    };

    Hook progress_hook;  // in Progress's pending list or free list
    Hook payload_queue_hook;
    Progress* progress = nullptr;
    Engine* engine = nullptr;  // valid until the stage is `done`
    Stage stage = Stage::done;
    bool is_blocking = false;  // nothing else on this thread needs progress, so blocking transport calls are safe
    bool is_detached = false;  // has no OperationHandle, and is released on completion
    BufferOwner owner{nullptr, nullptr};
    std::exception_ptr error;
    std::vector<Transfer> transfers;
    std::size_t transfers_done = 0;
    ScratchBuffer scratch;  // from Progress::acquire_scratch
    Writer::Blocks send_blocks;

    // Receives only. Until the header arrives, `status` holds the requested source and tag.
    Status status;
    ReceiveTarget target = ReceiveTarget::header;
    bool has_wildcard = false;
    std::uint64_t sequence_number = 0;  // in posting order
    ReceiveBuffer buffer;
    PayloadInfo payload;  // `fragment_count` counts down as receives are posted for the fragments
    Reader::Blocks receive_blocks;

    std::array<std::byte, max_header_bytes> header;
};

// The receives that may still post on the payload channel, in posting order.
using PayloadQueue = Operation::List<&Operation::payload_queue_hook>;

}  // namespace mpisafe::typed::detail
