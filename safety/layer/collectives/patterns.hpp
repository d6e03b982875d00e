// Declares the communication pattern of each collective to a CollectiveArguments. An argument that is not significant
// on a rank is not read there.
#pragma once

#include <algorithm>
#include <vector>

#include "safety/layer/collectives/collective_arguments.hpp"

namespace mpisafe::pattern {

inline void barrier(CollectiveArguments& /*call*/) {}

[[gnu::noinline, gnu::flatten]] inline void broadcast(CollectiveArguments& call, const Buffer& data, int root) {
    const CollectiveArguments::Role role = call.rooted_at(root);
    if (!role.root && !role.leaf) return;
    call.require_not_in_place(data.address);
    if (role.root) call.sends(CollectiveArguments::each_peer, data.counts_and_types);
    if (role.leaf) call.receives(root, data.counts_and_types);
    if (role.root) {
        call.reads(data);
    } else {
        call.writes(data);
    }
}

enum class DataDirection : std::uint8_t { to_root, from_root };

// The root has the buffer `whole`, divided into `parts`, and each leaf has the buffer `part`.
template <DataDirection Direction>
void declare_rooted(CollectiveArguments& call, CollectiveArguments::Role role, const Buffer& whole, int parts,
                    const Buffer& part, int root) {
    constexpr bool is_to_root = Direction == DataDirection::to_root;
    if (role.root && call.require_not_in_place(whole.address)) {
        if constexpr (is_to_root) {
            call.receives(CollectiveArguments::each_peer, whole.counts_and_types);
            call.writes(whole, parts);
        } else {
            call.sends(CollectiveArguments::each_peer, whole.counts_and_types);
            call.reads(whole, parts);
        }
    }
    const bool in_place = role.root && part.address == MPI_IN_PLACE;
    if (!role.leaf || (!in_place && !call.require_not_in_place(part.address))) return;
    const CountsAndTypes counts_and_types = in_place ? whole.counts_and_types.at(root) : part.counts_and_types;
    if constexpr (is_to_root) {
        call.sends(root, counts_and_types);
        if (!in_place) call.reads(part);
    } else {
        call.receives(root, counts_and_types);
        if (!in_place) call.writes(part);
    }
}

[[gnu::noinline, gnu::flatten]] inline void gather(CollectiveArguments& call, const Buffer& sent,
                                                   const Buffer& received, int root) {
    declare_rooted<DataDirection::to_root>(call, call.rooted_at(root), received, CollectiveArguments::each_peer, sent,
                                           root);
}

[[gnu::noinline, gnu::flatten]] inline void scatter(CollectiveArguments& call, const Buffer& sent,
                                                    const Buffer& received, int root) {
    declare_rooted<DataDirection::from_root>(call, call.rooted_at(root), sent, CollectiveArguments::each_peer, received,
                                             root);
}

[[gnu::noinline, gnu::flatten]] inline void reduce(CollectiveArguments& call, const void* input, const void* output,
                                                   const CountsAndTypes& counts_and_types, MPI_Op operation, int root) {
    const CollectiveArguments::Role role = call.rooted_at(root);
    if (role.root || role.leaf) call.set_reduction_op(operation);
    declare_rooted<DataDirection::to_root>(call, role, {output, counts_and_types}, CollectiveArguments::one_part,
                                           {input, counts_and_types}, root);
}

inline void declare_all_pairs(CollectiveArguments& call, const CountsAndTypes& sent, const Buffer& received) {
    call.require_not_in_place(received.address);
    call.sends(CollectiveArguments::each_peer, sent);
    call.receives(CollectiveArguments::each_peer, received.counts_and_types);
}

inline void declare_exchange(CollectiveArguments& call, const Buffer& sent, int parts, const Buffer& received) {
    const bool in_place = call.require_uniform_in_place(sent.address);
    if (in_place && call.communicator().inter) return;
    const CountsAndTypes in_place_block = parts == CollectiveArguments::each_peer || !in_place
                                              ? received.counts_and_types
                                              : received.counts_and_types.at(call.communicator().rank);
    declare_all_pairs(call, in_place ? in_place_block : sent.counts_and_types, received);
    call.writes(received, CollectiveArguments::each_peer);
    if (!in_place) call.reads(sent, parts);
}

[[gnu::noinline, gnu::flatten]] inline void allgather(CollectiveArguments& call, const Buffer& sent,
                                                      const Buffer& received) {
    declare_exchange(call, sent, CollectiveArguments::one_part, received);
}

[[gnu::noinline, gnu::flatten]] inline void alltoall(CollectiveArguments& call, const Buffer& sent,
                                                     const Buffer& received) {
    declare_exchange(call, sent, CollectiveArguments::each_peer, received);
}

// `compared` must match on all ranks. In a scan or MPI_Reduce_scatter, each rank may choose MPI_IN_PLACE independently.
inline void declare_reduction(CollectiveArguments& call, const Buffer& input, const Buffer& output,
                              const CountsAndTypes& compared, MPI_Op operation) {
    if (call.communicator().inter) call.require_not_in_place(input.address);
    call.set_reduction_op(operation);
    declare_all_pairs(call, compared, {output.address, compared});
    call.reads(input);
    call.writes(output);
}

inline void declare_scan(CollectiveArguments& call, const Buffer& input, const Buffer& output, MPI_Op operation) {
    if (call.communicator().inter) call.add_usage_error(UsageError{MPI_ERR_COMM, "passed an intercommunicator"});
    declare_reduction(call, input, output, input.counts_and_types, operation);
}

inline void scan(CollectiveArguments& call, const void* input, const void* output,
                 const CountsAndTypes& counts_and_types, MPI_Op operation) {
    declare_scan(call, {input, counts_and_types}, {output, counts_and_types}, operation);
}

inline void exclusive_scan(CollectiveArguments& call, const void* input, const void* output,
                           const CountsAndTypes& counts_and_types, MPI_Op operation) {
    declare_scan(call, {input, counts_and_types},
                 call.communicator().rank == 0 ? Buffer{} : Buffer{output, counts_and_types}, operation);
}

[[gnu::noinline, gnu::flatten]] inline void allreduce(CollectiveArguments& call, const void* input, const void* output,
                                                      const CountsAndTypes& counts_and_types, MPI_Op operation) {
    call.require_uniform_in_place(input);
    declare_reduction(call, {input, counts_and_types}, {output, counts_and_types}, counts_and_types, operation);
}

// The groups of an intercommunicator may divide the vector differently, so there the whole vector is compared.
inline void reduce_scatter_block(CollectiveArguments& call, const void* input, const void* output,
                                 const CountsAndTypes& block, MPI_Op operation) {
    const CountsAndTypes whole{block.count(0) * call.communicator().size, block.type(0)};
    call.require_uniform_in_place(input);
    declare_reduction(call, {input, whole}, {output, block}, call.communicator().inter ? whole : block, operation);
}

inline void reduce_scatter(CollectiveArguments& call, const void* input, const void* output,
                           const CountsAndTypes& blocks, MPI_Op operation) {
    MPI_Count count = 0;
    for (int rank = 0; rank < call.communicator().size && count >= 0; ++rank) {
        count = blocks.count(rank) < 0 ? blocks.count(rank) : count + blocks.count(rank);
    }
    const CountsAndTypes whole{count, blocks.type(0)};
    call.same_counts_in_group(blocks);
    declare_reduction(call, {input, whole}, {output, blocks.at(call.communicator().rank)}, whole, operation);
}

inline void declare_neighbor_exchange(CollectiveArguments& call, const Buffer& sent, int parts,
                                      const Buffer& received) {
    Communicator& communicator = call.communicator();
    const CollectiveContext::Neighbors& neighbors = communicator.collective_context.neighbors(communicator);
    if (!neighbors.has_topology)
        return call.add_usage_error(UsageError{MPI_ERR_TOPOLOGY, "passed a communicator that has no topology"});
    // The send (receive) arguments are not significant on a rank without destinations (sources).
    const auto has_any = [](const std::vector<int>& ranks) {
        return std::ranges::count(ranks, MPI_PROC_NULL) != std::ssize(ranks);
    };
    if (call.require_not_in_place(sent.address) && has_any(neighbors.destinations)) {
        call.sends(CollectiveArguments::each_neighbor, sent.counts_and_types);
        call.reads(sent, parts);
    }
    if (call.require_not_in_place(received.address) && has_any(neighbors.sources)) {
        call.receives(CollectiveArguments::each_neighbor, received.counts_and_types);
        call.writes(received, CollectiveArguments::each_neighbor);
    }
}

inline void neighbor_allgather(CollectiveArguments& call, const Buffer& sent, const Buffer& received) {
    declare_neighbor_exchange(call, sent, CollectiveArguments::one_part, received);
}

inline void neighbor_alltoall(CollectiveArguments& call, const Buffer& sent, const Buffer& received) {
    declare_neighbor_exchange(call, sent, CollectiveArguments::each_neighbor, received);
}

}  // namespace mpisafe::pattern
