// The plain data of a receive: its envelope, its expected signature, and what the library reports of its message.
#pragma once

#include <mpi.h>

#include "safety/core/platform/call_site.hpp"
#include "safety/core/signature/signature.hpp"
#include "safety/layer/mpi/quirks.hpp"
#include "safety/layer/objects/communicators.hpp"
#include "safety/layer/runtime/request_status.hpp"
#include "safety/layer/support/intrusive_hash_index.hpp"

namespace mpisafe {

class ReceiveRequest;

struct Envelope {
    int source = 0;
    int tag = 0;

    // An index into Communicator::posted_receive_counts.
    unsigned wildcards() const { return (source == MPI_ANY_SOURCE ? 1 : 0) + (tag == MPI_ANY_TAG ? 2 : 0); }
    Envelope with(unsigned wildcards) const {
        return {(wildcards & 1) != 0 ? MPI_ANY_SOURCE : source, (wildcards & 2) != 0 ? MPI_ANY_TAG : tag};
    }
    bool matches(Envelope message) const { return *this == message.with(wildcards()); }
    bool operator==(const Envelope&) const = default;
};

inline std::optional<int> unless_wildcard(int tag) { return tag == MPI_ANY_TAG ? std::nullopt : std::optional(tag); }

// A receive's expected signature, and the envelope and length of its message.
struct Receipt {
    CommunicatorPtr communicator;
    Signature expected;
    CallSite site;
    Envelope envelope;
    std::uint64_t bytes = 0;
    bool length_known = false;  // not before the receive is complete, or after a truncation

    Peer& get_sender() const { return communicator->peer(envelope.source); }
    MatchKey get_match_key() const { return {communicator->id, envelope.tag}; }

    // Whether the received length is that of `sent`. MPICH also reports a truncation when a message ends inside an
    // element, so that error says nothing about the length.
    bool has_length_of(const Signature& sent) const { return !length_known || sent.bytes() == bytes; }

    // As has_length_of(), but allows for library bugs. Open MPI truncates a message to the own rank without an error.
    // MPICH counts too few bytes for some derived types, and can lose a truncation error with threads or in
    // MPI_Testsome.
    bool is_length_consistent(const Signature& sent) const {
        if (!sent.unit) return false;
#ifdef OPEN_MPI
        const bool may_be_cut_short =
            bytes == expected.bytes() && !communicator->inter && envelope.source == communicator->rank;
#else
        const bool may_be_cut_short = !truncates(sent) || bytes == 0 || (is_newer_mpich && bytes == expected.bytes());
#endif
        return has_length_of(sent) || (may_be_cut_short && bytes < sent.bytes());
    }

    bool truncates(const Signature& sent) const { return sent.bytes() > expected.bytes(); }
};

// The signature of a receive's message.
struct SentSignature {
    Signature signature;    // no node if the message goes unchecked
    bool is_proven = true;  // otherwise inferred, and an update that is still in flight may replace it
};

struct DeferredCheck;

// A posted receive's place in the matching order, and the signature assigned to it.
struct PostedReceive : HashIndexHook, Receipt {
    enum class State : std::uint8_t { waiting, arrived, no_message };

    ReceiveRequest* owner = nullptr;
    Envelope pattern;  // its key in ReceiveMatcher
    MPI_Request request = MPI_REQUEST_NULL;
    std::uint64_t order = 0;
    bool may_be_cancelled = false;
    bool has_caused_timeout = false;
    State state = State::waiting;

    SentSignature sent;
    std::shared_ptr<DeferredCheck> deferred_check;  // in place of `sent`, while that is unknown

    // MPICH 5 returns MPI_ERR_TYPE for a message that ends inside an element.
    static bool has_consumed_message(int error_class) {
        return error_class == MPI_ERR_TRUNCATE || (is_newer_mpich && error_class == MPI_ERR_TYPE);
    }

    void record_status(const MPI_Status& status, int error) {
        if (state == State::no_message) return;
        const bool library_truncated = error != MPI_SUCCESS && has_consumed_message(get_error_class(error));
        if ((error != MPI_SUCCESS && !library_truncated) || (may_be_cancelled && was_cancelled(status))) {
            state = State::no_message;
            return;
        }
        state = State::arrived;
        envelope = pattern.wildcards() == 0 ? pattern : Envelope{status.MPI_SOURCE, status.MPI_TAG};
        bytes = get_received_bytes(status);
        length_known = !library_truncated;
    }
};

}  // namespace mpisafe
