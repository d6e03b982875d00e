#include "safety/typed/header_elision/elision_tables.hpp"

#include <algorithm>
#include <bit>

#include "safety/typed/wire/wire_format.hpp"

namespace mpisafe::typed::detail {
namespace {

constexpr std::uint32_t max_repeat_threshold = 4096;
// A redirect costs a second transfer, so elision is revoked when fewer raw messages than this separate two redirects.
constexpr std::uint64_t min_redirect_interval = 8;
// The number of raw messages that amortizes the two handshakes.
constexpr std::uint64_t break_even_count = 64;

std::uint32_t double_threshold(std::uint32_t threshold) { return std::min(2 * threshold, max_repeat_threshold); }

}  // namespace

int MatchKey::get_reply_tag() const { return first_reply_tag + static_cast<int>(get_slot_index()); }

SendPlan SenderElisionTable::request_elision(Entry& entry) {
    const MessageShape& shape = entry.shape;
    if (!shape.type->definition.verbatim || shape.count == 0 || shape.size_bytes() > max_message_bytes_) return {};
    begin_handshake(entry, State::requesting);
    return {.has_elision_request = true, .ambiguous_bytes = shape.size_bytes()};
}

void SenderElisionTable::begin_handshake(Entry& entry, State next_state) {
    const MatchKey key = entry.shape.key;
    entry.reply = transport_.start_receive({key.peer(), key.get_reply_tag(), Channel::control},
                                           std::as_writable_bytes(std::span(&entry.is_accepted, 1)));
    entry.state = next_state;
    entry.repeat_count = 0;
}

SendPlan SenderElisionTable::plan_for_occupied_slot(Entry& entry, const MessageShape& message) {
    if (entry.shape.key != message.key) return {};
    if (entry.awaits_reply()) {
        // Polls with exponential backoff, since the receiver may be many messages behind.
        ++entry.repeat_count;
        if (std::has_single_bit(entry.repeat_count) || entry.repeat_count % 64 == 0) poll_reply(entry);
    }
    if (entry.state == State::inactive) return {};
    if (entry.state == State::requesting) return {.ambiguous_bytes = entry.shape.size_bytes()};
    if (entry.state == State::revoking) return {.always_redirects = true};
    if (try_elide(message)) return {.is_headerless = true};
    const bool revokes =
        entry.repeat_count - std::exchange(entry.last_redirect, entry.repeat_count) < min_redirect_interval;
    if (revokes) {
        entry.repeat_threshold =
            entry.repeat_count >= break_even_count ? min_repeat_threshold : double_threshold(entry.repeat_threshold);
        begin_handshake(entry, State::revoking);
    }
    return {.has_elision_request = revokes, .always_redirects = true};
}

void SenderElisionTable::poll_reply(Entry& entry) {
    if (!transport_.test_receive(entry.reply)) return;
    ++received_reply_count_;
    if (entry.state == State::requesting && !entry.is_accepted)
        entry.repeat_threshold = double_threshold(entry.repeat_threshold);
    entry.state = entry.state == State::requesting && entry.is_accepted ? State::active : State::inactive;
    entry.repeat_count = entry.last_redirect = 0;
}

void SenderElisionTable::poll_replies() {
    for (Entry& entry : entries_) {
        if (entry.awaits_reply()) poll_reply(entry);
    }
}

void SenderElisionTable::cancel_and_clear() {
    for (Entry& entry : entries_) {
        if (entry.awaits_reply()) transport_.cancel_receive(entry.reply);
        entry = {};
    }
}

ReceiverElisionTable::Entry* ReceiverElisionTable::insert(const MessageShape& shape) {
    Entry& entry = entries_[shape.key.get_slot_index()];
    if (entry.state != State::inactive) return nullptr;
    if (shape.size_bytes() > max_header_bytes) large_entries_.push_back(&entry);
    entry = {shape, State::requested};
    return &entry;
}

void ReceiverElisionTable::erase(Entry& entry) {
    std::erase(large_entries_, &entry);
    entry = {};
}

void ReceiverElisionTable::clear() {
    large_entries_.clear();
    entries_.fill({});
}

std::size_t ReceiverElisionTable::get_max_transfer_bytes(int source, int tag) const {
    std::size_t max_bytes = max_header_bytes;
    if (large_entries_.empty()) return max_bytes;
    const auto update_max = [&](const Entry& entry) {
        if (entry.state != State::inactive && may_match(source, tag, entry.shape.key))
            max_bytes = std::max(max_bytes, entry.shape.size_bytes());
    };
    if (source != any_source && tag != any_tag) {
        update_max(entries_[MatchKey(source, tag).get_slot_index()]);
    } else {
        for (const Entry* entry : large_entries_) update_max(*entry);
    }
    return max_bytes;
}

}  // namespace mpisafe::typed::detail
