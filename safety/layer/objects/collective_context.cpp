// Selects a communicator's digest exchange, and caches its weights and topology neighbors.
#include "safety/layer/objects/collective_context.hpp"

#include <algorithm>
#include <unordered_map>

#include "safety/core/collectives/argument_digest.hpp"
#include "safety/layer/objects/communicators.hpp"
#include "safety/layer/runtime/process.hpp"
#include "safety/layer/transport/peers.hpp"

namespace mpisafe {
namespace {

CollectiveContext::Neighbors find_neighbors(MPI_Comm handle, int rank) {
    CollectiveContext::Neighbors found;
    int topology = MPI_UNDEFINED;
    int count = 0;
    PMPI_Topo_test(handle, &topology);
    found.has_topology = topology != MPI_UNDEFINED;
    if (topology == MPI_CART) {
        PMPI_Cartdim_get(handle, &count);
        for (int dimension = 0; dimension < count; ++dimension) {
            int below = MPI_PROC_NULL;
            int above = MPI_PROC_NULL;
            PMPI_Cart_shift(handle, dimension, 1, &below, &above);
            found.sources.insert(found.sources.end(), {below, above});
        }
        found.destinations = found.sources;
    } else if (topology == MPI_GRAPH) {
        PMPI_Graph_neighbors_count(handle, rank, &count);
        found.sources.resize(count);
        if (count > 0) PMPI_Graph_neighbors(handle, rank, count, found.sources.data());
        found.destinations = found.sources;
    } else if (topology == MPI_DIST_GRAPH) {
        int out_degree = 0;
        int weighted = 0;
        PMPI_Dist_graph_neighbors_count(handle, &count, &out_degree, &weighted);
        // One spare entry, because libraries reject a null array even if there are no neighbors.
        found.sources.resize(count + 1);
        found.destinations.resize(out_degree + 1);
        std::vector<int> weights(std::max(count, out_degree) + 1);
        PMPI_Dist_graph_neighbors(handle, count, found.sources.data(), weights.data(), out_degree,
                                  found.destinations.data(), weights.data());
        found.sources.pop_back();
        found.destinations.pop_back();
    }
    return found;
}

std::unordered_map<CollectiveContext*, const Communicator*>& get_merged_owners() {
    static auto* const owners = new std::unordered_map<CollectiveContext*, const Communicator*>;
    return *owners;
}

}  // namespace

CollectiveContext::~CollectiveContext() {
    if (merged != MPI_COMM_NULL && get_merged_owners().erase(this) != 0) PMPI_Comm_free(&merged);
}

void CollectiveContext::set_merged(Communicator& communicator, MPI_Comm handle) {
    merged = handle;
    if (merged != MPI_COMM_NULL) get_merged_owners()[this] = &communicator;
}

void CollectiveContext::free_merged_communicators(bool only_of_freed) {
    std::erase_if(get_merged_owners(), [&](const auto& owner) {
        return !(only_of_freed && owner.second->alive) && PMPI_Comm_free(&owner.first->merged) == MPI_SUCCESS;
    });
}

void CollectiveContext::set_up(Communicator& communicator) {
    const int members = communicator.member_count();
    if (members <= max_direct_size_on_host) {
        for (int member = 0; member < members; ++member) {
            if (member != communicator.own_member()) others.push_back(&communicator.member(member));
        }
        on_host = std::ranges::all_of(others, [](const Peer* peer) { return peer->channel.is_local(); });
        direct = on_host || members <= max_direct_size;
    }
    as_sender = get_sender_weight(communicator.own_member());
    as_receiver = get_receiver_weight(communicator.own_member());
    for (int peer = 0; peer < communicator.peer_count; ++peer) {
        all_senders += get_sender_weight(communicator.member_of_peer(peer));
        all_receivers += get_receiver_weight(communicator.member_of_peer(peer));
    }
}

[[gnu::noinline]] const CollectiveContext::Neighbors& CollectiveContext::neighbors(const Communicator& communicator) {
    if (!neighbors_) neighbors_ = find_neighbors(communicator.handle, communicator.rank);
    return *neighbors_;
}

}  // namespace mpisafe
