// Registers communicators, assigns their IDs, and tracks them through MPI_Comm_free.
#include "safety/layer/objects/communicators.hpp"

#include <algorithm>

#include "safety/layer/mpi/call_stack.hpp"
#include "safety/layer/mpi/quirks.hpp"
#include "safety/layer/objects/rank_map_cache.hpp"
#include "safety/layer/runtime/error_handlers.hpp"
#include "safety/layer/runtime/lock.hpp"
#include "safety/layer/transport/peers.hpp"

namespace mpisafe {

[[gnu::noinline]] Communicator::~Communicator() {
    if (!is_object_context()) return;
    communicators->object_contexts_.erase(id);
    communicators->freed_sequences_.push_back({id, collective_context.collective_sequence});
}

[[gnu::noinline]] Peer& Communicator::create_peer(int peer_rank) {
    if (peers_ == nullptr) peers_ = std::make_unique<Peer*[]>(peer_array_size_ = peer_count);
    if (is_object_context()) return *(peers_[peer_rank] = &original_->peer(peer_rank));
    return *(peers_[peer_rank] = &peers->at(ordered_as_world ? peer_rank : peer_ranks_[peer_rank]));
}

Peer& Communicator::member(int index) {
    if (has_peer(index - peer_offset_)) return peer(index - peer_offset_);
    return peers->at(local_ranks_[index - own_offset_]);
}

std::string Communicator::name() const {
    std::array<char, MPI_MAX_OBJECT_NAME> text{};
    int length = 0;
    if (alive) PMPI_Comm_get_name(handle, text.data(), &length);
    // Open MPI generates names for unnamed communicators.
    if (length > 0 && !std::string_view(text.data()).starts_with("MPI COMMUNICATOR ")) return text.data();
    return std::string("made by ") + constructor_name_;
}

bool Communicator::are_errors_fatal() const {
    return alive ? error_handlers::is_handler_fatal(handle) : were_errors_fatal_;
}

Communicators::Communicators() {
    const auto on_free = [](MPI_Comm, int, void* entry, void*) {
        communicators->table_.retire(*static_cast<Communicator*>(entry));
        return MPI_SUCCESS;
    };
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_free, &key_, nullptr);
    register_communicator(MPI_COMM_WORLD, hash_string("world"), "MPI_Init", true);
    register_communicator(MPI_COMM_SELF, hash_string("self"), "MPI_Init");
}

Communicator& Communicators::register_communicator(MPI_Comm handle, std::uint64_t id, const char* constructor_name,
                                                   bool ordered_as_world) {
    freed_.erase(handle);
    Communicator& entry = *table_.add(handle, new Communicator);
    entry.may_have_threads = process->is_world_threaded;
    entry.ordered_as_world = ordered_as_world;
    entry.constructor_name_ = constructor_name;
    int inter = 0;
    PMPI_Comm_test_inter(handle, &inter);
    entry.inter = inter != 0;
    PMPI_Comm_rank(handle, &entry.rank);
    PMPI_Comm_size(handle, &entry.size);
    (entry.inter ? PMPI_Comm_remote_size : PMPI_Comm_size)(handle, &entry.peer_count);
    if (!ordered_as_world || entry.inter)
        entry.peer_ranks_.initialize(handle, entry.inter ? GroupSide::remote : GroupSide::local);
    int first_member = ordered_as_world ? 0 : entry.peer_ranks_[0];
    if (entry.inter) {
        entry.local_ranks_.initialize(handle, GroupSide::local);
        const int local_leader = entry.local_ranks_[0];
        if (local_leader < first_member) {
            entry.peer_offset_ = entry.size;
        } else {
            entry.own_offset_ = entry.peer_count;
        }
        first_member = std::min(first_member, local_leader);
    }
    entry.id = mix(id, first_member);  // one call can create several disjoint communicators
    entry.collective_context.set_up(entry);
    if (handle != MPI_COMM_WORLD && handle != MPI_COMM_SELF) PMPI_Comm_set_attr(handle, key_, &entry);
    return entry;
}

Communicator* Communicators::register_with_common_id(MPI_Comm handle, const char* constructor_name, MPI_Comm origin) {
    if (const Lock lock; origin != MPI_COMM_NULL && find(origin) == nullptr) origin = MPI_COMM_NULL;
    int inter = 0;
    PMPI_Comm_test_inter(handle, &inter);
    // Processes of another world may not run the layer. If `handle` contains one, every member detects a non-world
    // process.
    if (!is_within_world(handle, origin)) return nullptr;

    const auto allreduce_max = [&](std::int64_t value) {
        std::int64_t result = 0;
        PMPI_Allreduce(&value, &result, 1, MPI_INT64_T, MPI_MAX, handle);
        return result;
    };
    std::int64_t id = allreduce_max(static_cast<std::int64_t>(mix(mix(1, process->rank), ++proposed_id_count_)));
    // On an intercommunicator each group gets the other group's result, so a second round returns its own.
    if (inter != 0) id = std::max(id, allreduce_max(id));
    rank_map_cache->exchange(handle);
    const Lock lock;
    Communicator& entry = register_communicator(handle, id, constructor_name);
    // Without `origin` it may belong to a session, whose thread level the other members cannot know.
    const Communicator* parent = origin != MPI_COMM_NULL ? find(origin) : nullptr;
    entry.may_have_threads = parent == nullptr || parent->may_have_threads;
    return &entry;
}

CommunicatorPtr Communicators::copy(Communicator& original, std::uint64_t id, const char* constructor_name) {
    CommunicatorPtr object_context = new Communicator;
    object_context->alive = object_context->were_errors_fatal_ = false;  // the window's or file's handler applies
    object_context->original_ = &original;
    object_context->id = id;
    object_context->constructor_name_ = constructor_name;
    object_context->rank = original.rank;
    object_context->size = object_context->peer_count = original.size;
    object_context->ordered_as_world = original.ordered_as_world;
    object_context->collective_context.set_up(*object_context);
    object_contexts_[id] = object_context.get();
    return object_context;
}

const Communicator* Communicators::with_id(std::uint64_t id) const {
    if (const auto found = object_contexts_.find(id); found != object_contexts_.end()) return found->second;
    return table_.find_if([&](const Communicator& entry) { return entry.id == id; });
}

Communicator* Communicators::begin_free(MPI_Comm handle) {
    Communicator* communicator = table_.find(handle);
    if (communicator == nullptr || handle == MPI_COMM_WORLD || handle == MPI_COMM_SELF) return nullptr;
    communicator->were_errors_fatal_ = communicator->are_errors_fatal();
    freed_sequences_.push_back({communicator->id, communicator->collective_context.collective_sequence});
    freed_[handle] = {communicator, 1};
    // MPICH may delete attributes later, inside its progress engine, and releases its own lock around each callback.
    PMPI_Comm_delete_attr(handle, key_);
    rank_map_cache->erase(handle);
    return communicator;
}

void Communicators::release_freed(MPI_Comm handle) {
    const auto found = freed_.find(handle);
    if (found == freed_.end() || found->second.retain_count == 0) return;  // another thread has reused the handle
    // MPICH runs the attribute callbacks only when the last request on the communicator has completed.
    if (--found->second.retain_count == 0 && is_open_mpi) freed_.erase(found);
}

void Communicators::cancel_free(MPI_Comm handle) {
    Communicator* communicator = table_.add(handle, freed_.at(handle).communicator.get());
    freed_.erase(handle);
    PMPI_Comm_set_attr(handle, key_, communicator);
}

[[gnu::noinline]] Communicator* Communicators::find_freed(MPI_Comm handle) {
    const auto found = freed_.find(handle);
    if (found == freed_.end()) return nullptr;
    if (found->second.retain_count != 0 || count_library_calls() != 0) return found->second.communicator.get();
    freed_.erase(found);  // outside a callback, `handle` is invalid or refers to another communicator
    return nullptr;
}

std::optional<std::uint64_t> Communicators::get_collective_sequence(std::uint64_t id) const {
    if (const Communicator* found = with_id(id)) {
        return found->collective_context.collective_sequence;
    }
    for (const auto& [freed, collective_sequence] : freed_sequences_) {
        if (freed == id) return collective_sequence;
    }
    return std::nullopt;
}

}  // namespace mpisafe
