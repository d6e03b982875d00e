// The interface through which the engine transfers untyped bytes between ranks.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "safety/typed/base/types.hpp"

namespace mpisafe::typed {

// Independent matching contexts; wire/wire_format.hpp specifies what each one carries. The underlying type is a full
// word, so that an Envelope is built in registers.
enum class Channel : std::size_t { header, payload, control };

struct Envelope {
    int rank;  // in a receive, may be any_source
    int tag;   // in a receive, may be any_tag
    Channel channel;
};

struct ReceiveInfo {
    int source;
    int tag;
    std::size_t bytes;
};

// Messages and receives match in order, as in MPI. The caller guarantees that no message is longer than its receive
// buffer. All functions throw Error on failure.
class Transport {
public:
    using Handle = std::uintptr_t;

    Transport() = default;
    Transport(const Transport&) = delete;
    Transport& operator=(const Transport&) = delete;
    virtual ~Transport() = default;

    [[nodiscard]] virtual int rank() const = 0;
    [[nodiscard]] virtual int size() const = 0;

    virtual void send(Envelope to, std::span<const std::byte> bytes) = 0;
    virtual ReceiveInfo receive(Envelope from, std::span<std::byte> buffer) = 0;

    // A handle is invalidated by the call that reports its completion or cancels it.
    virtual Handle start_send(Envelope to, std::span<const std::byte> bytes) = 0;
    // Completes only after a receive has matched the message.
    virtual Handle start_synchronous_send(Envelope to, std::span<const std::byte> bytes) = 0;
    virtual Handle start_receive(Envelope from, std::span<std::byte> buffer) = 0;
    virtual bool test_send(Handle handle) = 0;
    virtual std::optional<ReceiveInfo> test_receive(Handle handle) = 0;
    // Batched completion of up to `max_batch_size` handles, starting at handles[next]. Both advance `next` past the
    // handles that they invalidate. test_receives does not block, and stores each received byte count in `lengths`.
    static constexpr std::size_t max_batch_size = 32;
    virtual void wait_sends(std::span<const Handle> handles, std::size_t& next) = 0;
    virtual void test_receives(std::span<const Handle> handles, std::size_t& next, std::size_t* lengths) = 0;
    // Blocks until the receive is cancelled or complete. Returns its ReceiveInfo if a message had already matched.
    virtual std::optional<ReceiveInfo> cancel_receive(Handle handle) = 0;
    // Does not block. Returns false, and `handle` stays valid, if a message has already matched.
    virtual bool try_cancel_receive(Handle handle) = 0;

    // The segment size at which a pipelined message to `rank` is no slower than a single one, or 0 to disable
    // pipelining.
    [[nodiscard]] virtual std::size_t get_segment_bytes(int rank) const = 0;

    // Whether peers may need this rank to call poll() even while it has no pending transfer.
    [[nodiscard]] virtual bool needs_polling() const { return false; }
    virtual void poll() {}
};

}  // namespace mpisafe::typed
