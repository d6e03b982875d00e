// One rank's arguments to a collective. They yield the rank's ArgumentDigest, in which the data sent and received form
// a weighted checksum, and after a mismatch its RankArgumentReport.
#pragma once

#include <mpi.h>

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "safety/core/collectives/rank_argument_report.hpp"
#include "safety/layer/collectives/counts_and_types.hpp"
#include "safety/layer/collectives/digest_exchange.hpp"
#include "safety/layer/objects/communicators.hpp"
#include "safety/layer/objects/datatypes.hpp"
#include "safety/layer/objects/handle_use.hpp"
#include "safety/layer/runtime/process.hpp"
#include "safety/layer/support/pool.hpp"
#include "safety/layer/validation/buffer_checks.hpp"
#include "safety/layer/validation/reduction_op.hpp"

namespace mpisafe {

// The int and large-count forms of a call share a name, since they may match each other.
struct CallName {
    consteval CallName(const char* name) : text(name), hash(hash_string(name)) {}
    const char* text;
    std::uint64_t hash;
};

class CollectiveArguments : public boost::intrusive_ref_counter<CollectiveArguments, boost::thread_unsafe_counter>,
                            public Pooled<CollectiveArguments> {
public:
    // Values of Side::peer other than a rank.
    static constexpr int no_peer = -1, each_peer = -2, each_neighbor = -3;
    // The `parts` value of a buffer that is not divided among peers or neighbors.
    static constexpr int one_part = 0;

    [[gnu::noinline]] CollectiveArguments(Communicator& communicator, const CallSite& site, CallName call)
        : communicator_(&communicator), site_(site), call_(call.text) {
        digest_.state(ArgumentDigest::call, call.hash);
        if (process->settings.strict) digest_.flow.traits |= DataChecksum::strict;
    }

    [[gnu::noinline]] ~CollectiveArguments() = default;
    CollectiveArguments(const CollectiveArguments&) = delete;
    CollectiveArguments& operator=(const CollectiveArguments&) = delete;

    Communicator& communicator() const { return *communicator_; }
    const CallSite& site() const { return site_; }
    const ArgumentDigest& get_digest() const { return digest_; }

    struct Role {
        bool root = false;
        bool leaf = false;  // exchanges data with the root; in an intracommunicator the root does too
    };
    Role rooted_at(int root);

    // Call before sends() and receives().
    void set_reduction_op(MPI_Op operation);

    // For collectives in which all ranks or none pass MPI_IN_PLACE. Returns whether `buffer` is MPI_IN_PLACE.
    bool require_uniform_in_place(const void* buffer);
    // Returns false, and records an error in the digest, if `buffer` is MPI_IN_PLACE.
    bool require_not_in_place(const void* buffer);

    // Arguments that must be equal on all ranks of a group. `values` is not copied.
    void same_in_group(const char* name, std::span<const int> values, bool as_truth_values = false);
    void same_counts_in_group(const CountsAndTypes& counts);
    // For a call without data: `argument` is consistent if `term` sums to zero over all ranks.
    void balances(std::uint64_t term, std::string argument);

    void sends(int peer, const CountsAndTypes& counts_and_types) { add_side(sent_, peer, counts_and_types, true); }
    void receives(int peer, const CountsAndTypes& counts_and_types) {
        add_side(received_, peer, counts_and_types, false);
    }

    // Declare the memory that the call reads and writes. Call after sends() and receives().
    void reads(const Buffer& buffer, int parts = one_part) { add_memory(input_, buffer, parts, false); }
    void writes(const Buffer& buffer, int parts = one_part) { add_memory(output_, buffer, parts, true); }

    // Records an error that this rank detected locally. All ranks raise it; only a rank's first error is described.
    void add_usage_error(const OptionalUsageError& usage_error) {
        if (usage_error) [[unlikely]]
            record_usage_error(*usage_error);
    }
    // Runs the checks that involve several arguments. Call last.
    void complete(BufferAccessTime access);

    void hold_handles(HandleUse& use) const;
    bool has_user_defined_op() const { return reduction_op_ && reduction_op_->kind == ReductionOpInfo::Kind::custom; }

    bool has_usage_error() const { return cold_fields_ && cold_fields_->usage_error; }
    // The error class for a `total` whose mismatch is MismatchKind::invalid.
    static int get_invalid_argument_class(const ArgumentDigest& total);

    const Footprint& get_output_footprint() const { return output_.footprint; }
    bool is_disjoint_from_pending_receives() const {
        return !pending_receive_buffers->may_include(input_.footprint.bounds()) &&
               !pending_receive_buffers->may_include(output_.footprint.bounds());
    }

    // Only for a communicator whose ranks exchange digests directly.
    struct PeerByteCounts {
        ByteCountHashes hashes{};
        std::uint64_t max_sent_bytes = 0, max_received_bytes = 0;
        bool overruns_itself = false;
    };
    const PeerByteCounts& get_peer_byte_counts() const {
        return peer_byte_counts_ ? *peer_byte_counts_ : compute_peer_byte_counts();
    }

    // The contents of the count and displacement arrays. Returned only if they and the cache key determine the digest.
    using Counts = std::array<MPI_Count, std::size_t{4} * CollectiveContext::max_direct_size_on_host>;
    std::optional<Counts> get_counts_if_cacheable() const;
    bool has_counts(const Counts& counts) const {
        MPI_Count difference = 0;
        const MPI_Count* next = counts.data();
        for_each_array_entry([&](MPI_Count entry) { difference |= entry ^ *next++; });
        return difference == 0;
    }

    RankArgumentReport format_arguments(MismatchKind mismatch) const;

private:
    struct Side {
        int peer = no_peer;
        CountsAndTypes counts_and_types;
        // Counted reference: the program may free the datatype while a nonblocking collective is pending.
        DatatypePtr type;
    };

    struct Memory {
        int parts = no_peer;
        Buffer buffer;
        Footprint footprint;
    };

    // Rarely used fields, allocated on demand so that most calls do not construct or destroy them.
    struct ColdFields {
        std::vector<DatatypePtr> sent_types, received_types;
        std::vector<std::pair<const char*, std::span<const int>>> arguments;
        std::uint64_t arguments_hash = 0;
        std::string balanced_argument;
        CountsAndTypes shared_counts;
        OptionalUsageError usage_error;
    };
    ColdFields& get_cold_fields();

    // Every array argument of a cacheable call belongs to `input_` or `output_`.
    template <class Visit>
    void for_each_array_entry(Visit visit) const {
        for (const Memory* memory : {&input_, &output_}) {
            for (int peer = 0; memory->buffer.counts_and_types.varies() && peer < communicator_->peer_count; ++peer) {
                visit(memory->buffer.counts_and_types.count(peer));
                visit(memory->buffer.offsets[peer]);
            }
        }
    }

    void record_usage_error(const UsageError& usage_error);
    void record_invalid_count_or_type(MPI_Count count, MPI_Datatype type, const Datatype* datatype);
    void add_memory(Memory& memory, const Buffer& buffer, int parts, bool receiving);
    const PeerByteCounts& compute_peer_byte_counts() const;
    std::uint64_t compute_bytes_for_member(int member, bool sending) const;
    void add_side(Side& side, int peer, const CountsAndTypes& counts_and_types, bool sending);
    void add_varying_side(Side& side, bool sending);
    const Datatype* validate_datatype(MPI_Count count, MPI_Datatype type);
    const Datatype* get_type(const Side& side, bool sending, std::size_t visit_index) const;
    void add_to_checksum(const Datatype& type, std::uint64_t weighted_count, bool sending);
    std::uint64_t get_weight(int peer, bool sending) const {
        const int member = communicator_->member_of_peer(peer);
        return sending ? get_receiver_weight(member) : get_sender_weight(member);
    }
    void set_group_hash(std::uint64_t hash);

    // Calls `visit(index, peer)` for each peer that `selector`, a Side::peer value, denotes.
    template <class Visit>
    void for_each_peer(int selector, bool sending, Visit visit) const {
        if (selector >= 0) return visit(0, selector);
        if (selector == each_peer) {
            for (int peer = 0; peer < communicator_->peer_count; ++peer) visit(peer, peer);
        } else if (selector == each_neighbor) {
            const CollectiveContext::Neighbors& neighbors = communicator_->collective_context.neighbors(*communicator_);
            int index = 0;
            for (const int peer : sending ? neighbors.destinations : neighbors.sources) {
                if (peer != MPI_PROC_NULL) visit(index, peer);
                ++index;
            }
        }
    }

    bool is_peer_list_truncated(const Side& side) const;
    RankArgumentReport::Parts format_parts(const Side& side, bool sending) const;
    std::string format_mismatched_argument(MismatchKind mismatch, const RankArgumentReport& report) const;

    CommunicatorPtr communicator_;
    CallSite site_;
    const char* call_;
    ArgumentDigest digest_;
    int root_ = 0;
    std::optional<ReductionOpInfo> reduction_op_;
    bool in_place_ = false;
    std::unique_ptr<ColdFields> cold_fields_;
    Side sent_;
    Side received_;
    Memory input_;
    Memory output_;
    mutable std::optional<PeerByteCounts> peer_byte_counts_;
};

// Copy and destroy only under the Lock.
using CollectiveArgumentsPtr = boost::intrusive_ptr<const CollectiveArguments>;

}  // namespace mpisafe
