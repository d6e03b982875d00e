// Tracks the communicators that the layer checks: those whose members all belong to MPI_COMM_WORLD.
#pragma once

#include <mpi.h>

#include <boost/circular_buffer.hpp>
#include <memory>
#include <optional>
#include <string>

#include "safety/core/signature/digest.hpp"
#include "safety/layer/objects/collective_context.hpp"
#include "safety/layer/objects/world_ranks.hpp"
#include "safety/layer/runtime/call_context.hpp"
#include "safety/layer/support/global.hpp"
#include "safety/layer/support/handle_table.hpp"

namespace mpisafe {

class Peer;

class Communicator : public Tracked<Communicator, MPI_Comm> {
public:
    // Equal on every member, and unique to this communicator.
    std::uint64_t id = 0;
    int rank = 0;
    int size = 0;
    int peer_count = 0;  // of the remote group, in an intercommunicator
    bool inter = false;
    bool ordered_as_world = false;
    bool may_have_threads = false;  // the same on every member
    // The number of unmatched receives, indexed by Wildcards.
    std::array<std::uint32_t, 4> posted_receive_counts{};

    CollectiveContext collective_context;

    ~Communicator();

    bool has_peer(int peer_rank) const { return static_cast<unsigned>(peer_rank) < static_cast<unsigned>(peer_count); }

    Peer& peer(int peer_rank) {
        Peer* known = find_peer(peer_rank);
        return known != nullptr ? *known : create_peer(peer_rank);
    }
    // Returns null if `peer_rank` is invalid or has not been passed to peer().
    Peer* find_peer(int peer_rank) const {
        return static_cast<unsigned>(peer_rank) < peer_array_size_ ? peers_[peer_rank] : nullptr;
    }

    // A member index covers both groups of an intercommunicator, and is the same on all ranks.
    int member_count() const { return inter ? size + peer_count : size; }
    bool in_first_group() const { return own_offset_ == 0; }
    int own_member() const { return own_offset_ + rank; }
    int member_of_peer(int peer_rank) const { return peer_offset_ + peer_rank; }
    Peer& member(int index);

    bool is_object_context() const { return original_ != nullptr; }
    std::string name() const;
    bool are_errors_fatal() const;
    ErrorTarget get_error_target() const { return {alive ? handle : MPI_COMM_NULL, are_errors_fatal()}; }

private:
    friend class Communicators;

    Peer& create_peer(int peer_rank);

    boost::intrusive_ptr<Communicator> original_;  // set in an object context
    std::unique_ptr<Peer*[]> peers_;
    unsigned peer_array_size_ = 0;
    WorldRanks peer_ranks_;
    WorldRanks local_ranks_;  // of an intercommunicator
    const char* constructor_name_ = "";
    int own_offset_ = 0;
    int peer_offset_ = 0;
    bool were_errors_fatal_ = true;  // at the time of MPI_Comm_free
};

using CommunicatorPtr = boost::intrusive_ptr<Communicator>;

class Communicators {
public:
    Communicators();

    // Returns null for an unchecked communicator.
    Communicator* find(MPI_Comm handle) {
        Communicator* communicator = table_.find(handle);
        return communicator != nullptr || freed_.empty() ? communicator : find_freed(handle);
    }
    Communicator* find_recent(MPI_Comm handle) { return table_.find_recent(handle); }

    Communicator& register_communicator(MPI_Comm handle, std::uint64_t id, const char* constructor_name,
                                        bool ordered_as_world = false);
    // For constructors without a common parent. Collective over `handle`; call without the Lock. `origin` is
    // MPI_COMM_NULL or the communicator from which the local group was taken.
    Communicator* register_with_common_id(MPI_Comm handle, const char* constructor_name, MPI_Comm origin);

    // Creates the object context of a window or file; see collectives/object_context.hpp.
    CommunicatorPtr copy(Communicator& original, std::uint64_t id, const char* constructor_name);

    // A freed communicator can still be used by its attribute callbacks, and by other threads' calls in progress.
    // begin_free() retains it, so that find() returns it until the matching release_freed().
    Communicator* begin_free(MPI_Comm handle);
    void retain_freed(MPI_Comm handle) { ++freed_.at(handle).retain_count; }
    void release_freed(MPI_Comm handle);
    // Call in place of release_freed() if PMPI_Comm_free has failed.
    void cancel_free(MPI_Comm handle);

    // Returns null if this rank is not a member of communicator `id`, or no longer has an entry for it.
    const Communicator* with_id(std::uint64_t id) const;

    // Returns the number of collectives that this rank has entered on communicator `id`, or nothing if the rank is not
    // a member or the communicator has left the history of freed communicators.
    std::optional<std::uint64_t> get_collective_sequence(std::uint64_t id) const;

private:
    friend class Communicator;

    struct FreedEntry {
        CommunicatorPtr communicator;
        int retain_count = 0;
    };
    Communicator* find_freed(MPI_Comm handle);

    HandleTable<Communicator> table_;
    std::unordered_map<MPI_Comm, FreedEntry> freed_;
    std::unordered_map<std::uint64_t, const Communicator*> object_contexts_;
    int key_ = MPI_KEYVAL_INVALID;
    std::atomic<std::uint64_t> proposed_id_count_ = 0;
    boost::circular_buffer<std::pair<std::uint64_t, std::uint64_t>> freed_sequences_{256};
};

inline Global<Communicators> communicators;

}  // namespace mpisafe
