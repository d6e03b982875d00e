// Header elision. When the messages with one peer and tag keep the same type and count, the two ranks negotiate to omit
// the header. Such messages are then sent as raw bytes, directly into a receive buffer of that type and count. Any
// other message is preceded by a zero-length redirect, which can neither modify nor overrun that buffer.
//
// Receives are posted before their messages arrive, so changes need a handshake. The sender sets the request bit in a
// TypeTag. The receiver replies once all receives that it posted before the request have matched.
//
//   sender state  sends                                             the receiver posts a buffer for
//   inactive      headers                                           a header
//   requesting    headers, redirected if of the raw message's size  a header or a raw message
//   active        raw messages, and other headers redirected        the caller's data, after the first raw message
//   revoking      redirected headers                                a header or a raw message
//
// So the size of a transfer alone identifies its kind. Both sides use a direct-mapped table; a MatchKey whose slot is
// occupied does not get header elision.
#pragma once

#include <array>
#include <vector>

#include "safety/typed/base/transport.hpp"
#include "safety/typed/types/wire_type.hpp"

namespace mpisafe::typed::detail {

inline constexpr std::size_t elision_slot_count = 256;

// A peer rank and a tag. Invalid values and wildcards are allowed; they equal no key in a table.
class MatchKey {
public:
    MatchKey() = default;
    MatchKey(int peer, int tag)
        : bits_(std::uint64_t{static_cast<std::uint32_t>(peer)} << 32 | static_cast<std::uint32_t>(tag)) {}

    [[nodiscard]] int peer() const { return static_cast<int>(bits_ >> 32); }
    [[nodiscard]] int tag() const { return static_cast<int>(bits_); }
    // Fibonacci hashing, which distributes the regularly spaced ranks of a grid's neighbors.
    [[nodiscard]] std::size_t get_slot_index() const { return bits_ * 0x9e3779b97f4a7c15 >> 56; }
    [[nodiscard]] int get_reply_tag() const;
    bool operator==(const MatchKey&) const = default;

private:
    std::uint64_t bits_ = 0;
};

struct MessageShape {
    MatchKey key;
    const WireType* type = nullptr;
    std::size_t count = 0;

    [[nodiscard]] std::size_t size_bytes() const { return count * type->object_bytes; }
    bool operator==(const MessageShape&) const = default;
};

struct SendPlan {
    bool is_headerless = false;
    bool has_elision_request = false;
    bool always_redirects = false;
    std::size_t ambiguous_bytes = 0;  // a header of this size could be mistaken for a raw message

    [[nodiscard]] bool uses_payload_channel(std::size_t header_bytes) const {
        return always_redirects || header_bytes == ambiguous_bytes;
    }
};

class SenderElisionTable {
public:
    // The number of repeats before the first request. Exponential backoff doubles it when a request is declined, or
    // elision is revoked before it has amortized its handshake.
    static constexpr std::uint32_t min_repeat_threshold = 16;

    SenderElisionTable(Transport& transport, std::size_t max_message_bytes)
        : transport_(transport), max_message_bytes_(max_message_bytes) {}

    // If elision is active for `message`, counts it as sent and returns true.
    bool try_elide(const MessageShape& message) {
        Entry& entry = entries_[message.key.get_slot_index()];
        if (entry.state != State::active || entry.shape != message) return false;
        ++entry.repeat_count;
        return true;
    }

    // Call once for each message with a valid rank and tag, unless try_elide() returned true for it.
    SendPlan plan_send(const MessageShape& message) {
        Entry& entry = entries_[message.key.get_slot_index()];
        if (entry.state != State::inactive) return plan_for_occupied_slot(entry, message);
        if (entry.shape == message)
            return ++entry.repeat_count < entry.repeat_threshold ? SendPlan{} : request_elision(entry);
        entry.shape = message;
        entry.repeat_count = 0;
        return {};
    }

    // For shutdown.
    void poll_replies();
    [[nodiscard]] std::int64_t received_reply_count() const { return received_reply_count_; }
    void cancel_and_clear();

private:
    enum class State : std::uint8_t { inactive, requesting, active, revoking };

    struct alignas(64) Entry {
        MessageShape shape;
        State state = State::inactive;
        bool is_accepted = false;  // the receive buffer of the reply
        std::uint32_t repeat_threshold = min_repeat_threshold;
        std::uint64_t repeat_count = 0;   // messages in this state; while inactive, consecutive ones of `shape`
        std::uint64_t last_redirect = 0;  // while active, `repeat_count` at the last redirect
        Transport::Handle reply = 0;

        [[nodiscard]] bool awaits_reply() const { return state == State::requesting || state == State::revoking; }
    };

    SendPlan request_elision(Entry& entry);
    SendPlan plan_for_occupied_slot(Entry& entry, const MessageShape& message);
    void begin_handshake(Entry& entry, State next_state);
    void poll_reply(Entry& entry);

    Transport& transport_;
    std::size_t max_message_bytes_;
    std::int64_t received_reply_count_ = 0;
    std::array<Entry, elision_slot_count> entries_;
};

class ReceiverElisionTable {
public:
    // `accepted` once the reply is sent, and `active` once the first raw message has arrived.
    enum class State : std::uint8_t { inactive, requested, accepted, active, revoked };

    struct Entry {
        MessageShape shape;
        State state = State::inactive;
        std::uint64_t request_sequence = 0;  // the sequence number of the first receive posted after the request

        [[nodiscard]] bool needs_reply() const { return state == State::requested || state == State::revoked; }
        [[nodiscard]] bool is_raw_message(std::size_t bytes) const {
            return state != State::requested && bytes == shape.size_bytes();
        }
    };

    // Whether a receive posted now can match only a raw message of shape `expected` or a redirect.
    [[nodiscard]] bool guarantees(const MessageShape& expected) const {
        const Entry& entry = entries_[expected.key.get_slot_index()];
        return entry.state == State::active && entry.shape == expected;
    }

    Entry* find(MatchKey key) {
        Entry& entry = entries_[key.get_slot_index()];
        return entry.state != State::inactive && entry.shape.key == key ? &entry : nullptr;
    }

    // The size of the largest transfer that a receive posted now on the header channel can match.
    [[nodiscard]] std::size_t get_max_transfer_bytes(int source, int tag) const;

    // Returns null if the slot of `shape.key` is occupied.
    Entry* insert(const MessageShape& shape);
    void erase(Entry& entry);
    void clear();

private:
    std::array<Entry, elision_slot_count> entries_;
    std::vector<const Entry*> large_entries_;  // those whose messages exceed `max_header_bytes`
};

// Whether a receive with `source` and `tag`, which may be wildcards, matches messages with `key`.
inline bool may_match(int source, int tag, MatchKey key) {
    return (source == key.peer() || source == any_source) && (tag == key.tag() || tag == any_tag);
}

}  // namespace mpisafe::typed::detail
