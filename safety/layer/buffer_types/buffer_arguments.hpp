// The rules that the key `buffers` of functions.toml names: which buffers of a call are significant on this rank, and
// their counts. A rule takes the call's arguments, with int or MPI_Count counts.
#pragma once

#include "safety/layer/buffer_types/buffer_type_checker.hpp"
#include "safety/layer/objects/communicators.hpp"

namespace mpisafe::buffer_rules {

using Address = const void*;
using Type = MPI_Datatype;

inline constexpr auto local_buffer = [](BufferTypeChecker& checker, Address buffer, MPI_Count count, Type type,
                                        auto...) { checker.check_buffer(0, buffer, count, type); };

inline constexpr auto message = [](BufferTypeChecker& checker, Address buffer, MPI_Count count, Type type, int peer,
                                   auto...) {
    if (peer != MPI_PROC_NULL) checker.check_buffer(0, buffer, count, type);
};

inline constexpr auto matched_message = [](BufferTypeChecker& checker, Address buffer, MPI_Count count, Type type,
                                           MPI_Message* handle, auto...) {
    if (handle != nullptr && *handle != MPI_MESSAGE_NO_PROC) checker.check_buffer(0, buffer, count, type);
};

inline constexpr auto sendrecv = [](BufferTypeChecker& checker, Address send, MPI_Count sendcount, Type sendtype,
                                    int destination, int, Address recv, MPI_Count recvcount, Type recvtype, int source,
                                    auto...) {
    message(checker, send, sendcount, sendtype, destination);
    if (source != MPI_PROC_NULL) checker.check_buffer(1, recv, recvcount, recvtype);
};

inline constexpr auto sendrecv_replace = [](BufferTypeChecker& checker, Address buffer, MPI_Count count, Type type,
                                            int destination, int, int source, auto...) {
    if (destination != MPI_PROC_NULL || source != MPI_PROC_NULL) checker.check_buffer(0, buffer, count, type);
};

inline constexpr auto partitioned_message = [](BufferTypeChecker& checker, Address buffer, int partitions,
                                               MPI_Count count, Type type, int peer, auto...) {
    if (peer != MPI_PROC_NULL && partitions > 0) checker.check_buffer(0, buffer, Offset{partitions} * count, type);
};

inline constexpr auto get_accumulate = [](BufferTypeChecker& checker, Address origin, MPI_Count count, Type type,
                                          Address result, MPI_Count result_count, Type result_type, int target,
                                          MPI_Aint, MPI_Count, Type, MPI_Op op, auto...) {
    if (op != MPI_NO_OP) message(checker, origin, count, type, target);
    if (target != MPI_PROC_NULL) checker.check_buffer(1, result, result_count, result_type);
};

inline constexpr auto fetch_and_op = [](BufferTypeChecker& checker, Address origin, Address result, Type type,
                                        int target, MPI_Aint target_disp, MPI_Op op, auto...) {
    get_accumulate(checker, origin, 1, type, result, 1, type, target, target_disp, 1, type, op);
};

inline constexpr auto compare_and_swap = [](BufferTypeChecker& checker, Address origin, Address compared,
                                            Address result, Type type, int target, auto...) {
    int index = 0;
    for (Address buffer : {origin, compared, result})
        checker.check_buffer(index++, buffer, target != MPI_PROC_NULL, type);
};

inline constexpr auto window_memory = [](BufferTypeChecker& checker, Address base, MPI_Aint size, auto...) {
    checker.check_buffer(0, base, size, MPI_BYTE);
};

inline constexpr auto reduce_local = [](BufferTypeChecker& checker, Address recv, Address send, MPI_Count count,
                                        Type type, auto...) {
    checker.check_buffer(0, recv, count, type);
    checker.check_buffer(1, send, count, type);
};

// The arrays of a datatype's constructor, which are checked only for their size.
inline constexpr auto check_arrays = [](BufferTypeChecker& checker, MPI_Count count, const auto*... array) {
    int index = 0;
    (checker.check_buffer(index++, array, Offset{count} * Offset{sizeof(decltype(*array))}, MPI_BYTE), ...);
};
inline constexpr auto indexed_block_array = [](BufferTypeChecker& checker, MPI_Count count, auto, auto displacements,
                                               auto...) { check_arrays(checker, count, displacements); };
inline constexpr auto indexed_arrays = [](BufferTypeChecker& checker, MPI_Count count, auto lengths, auto displacements,
                                          auto...) { check_arrays(checker, count, lengths, displacements); };
inline constexpr auto struct_arrays = [](BufferTypeChecker& checker, MPI_Count count, auto lengths, auto displacements,
                                         auto types,
                                         auto...) { check_arrays(checker, count, lengths, displacements, types); };

// For calls whose buffer follows other arguments.
template <auto Rule>
inline constexpr auto skip_one = [](BufferTypeChecker& checker, auto, auto... rest) { Rule(checker, rest...); };
template <auto Rule>
inline constexpr auto skip_two = skip_one<skip_one<Rule>>;

// One side of a collective: the same for each peer, or a count and a displacement for each (V), and a type too (W).
struct UniformBlocks {
    Address address;
    MPI_Count count;
    Type type;

    void check_blocks(BufferTypeChecker& checker, int index, int peer_count) const {
        checker.check_buffer(index, address, Offset{count} * peer_count, type);
    }
    void check_block(BufferTypeChecker& checker, int index, int peer) const {
        checker.check_buffer(index, address, count, type, Offset{count} * peer);
    }
};

template <class Count, class Displacement, class Types>
struct VaryingBlocks {
    Address address;
    const Count* counts;
    const Displacement* displacements;
    Types types;

    void check_blocks(BufferTypeChecker& checker, int index, int peer_count) const {
        for (int peer = 0; peer < peer_count; ++peer) check_block(checker, index, peer);
    }
    void check_block(BufferTypeChecker& checker, int index, int peer) const {
        if (address == MPI_IN_PLACE || counts == nullptr || displacements == nullptr) return;
        if constexpr (std::is_same_v<Types, Type>) {
            checker.check_buffer(index, address, counts[peer], types, displacements[peer]);
        } else if (types != nullptr) {
            checker.check_buffer(index, address, counts[peer], types[peer], 0, displacements[peer]);
        }
    }
};

// Takes one side from the front of the arguments, and calls `next` with it and the rest.
void take_side(auto next, Address address, MPI_Count count, Type type, auto... rest) {
    next(UniformBlocks{address, count, type}, rest...);
}
template <class Count, class Displacement, class Types>
void take_side(auto next, Address address, const Count* counts, const Displacement* displacements, Types types,
               auto... rest) {
    next(VaryingBlocks<Count, Displacement, Types>{address, counts, displacements, types}, rest...);
}

// For a collective with a sending and a receiving side.
template <auto Rule>
inline constexpr auto two_sided = [](BufferTypeChecker& checker, Communicator& comm, auto... arguments) {
    take_side(
        [&](auto send, auto... rest) {
            take_side([&](auto recv, auto... last) { Rule(checker, comm, send, recv, last...); }, rest...);
        },
        arguments...);
};

inline bool is_root(const Communicator& comm, int root) { return comm.inter ? root == MPI_ROOT : root == comm.rank; }

inline constexpr auto gather =
    two_sided<[](BufferTypeChecker& checker, Communicator& comm, auto send, auto recv, int root, auto...) {
        if (comm.has_peer(root)) send.check_blocks(checker, 0, 1);
        if (is_root(comm, root)) recv.check_blocks(checker, 1, comm.peer_count);
    }>;

inline constexpr auto scatter =
    two_sided<[](BufferTypeChecker& checker, Communicator& comm, auto send, auto recv, int root, auto...) {
        if (is_root(comm, root)) send.check_blocks(checker, 0, comm.peer_count);
        if (comm.has_peer(root)) recv.check_blocks(checker, 1, 1);
    }>;

template <bool SendsOneBlock>
inline constexpr auto among_all =
    two_sided<[](BufferTypeChecker& checker, Communicator& comm, auto send, auto recv, auto...) {
        send.check_blocks(checker, 0, SendsOneBlock ? 1 : comm.peer_count);
        recv.check_blocks(checker, 1, comm.peer_count);
    }>;

inline constexpr auto allgather = among_all<true>;
inline constexpr auto alltoall = among_all<false>;

template <bool SendsOneBlock>
inline constexpr auto among_neighbors =
    two_sided<[](BufferTypeChecker& checker, Communicator& comm, auto send, auto recv, auto...) {
        const CollectiveContext::Neighbors& neighbors = comm.collective_context.neighbors(comm);
        for (int i = 0; i < std::ssize(neighbors.destinations); ++i) {
            if (neighbors.destinations[i] != MPI_PROC_NULL) send.check_block(checker, 0, SendsOneBlock ? 0 : i);
        }
        for (int i = 0; i < std::ssize(neighbors.sources); ++i) {
            if (neighbors.sources[i] != MPI_PROC_NULL) recv.check_block(checker, 1, i);
        }
    }>;

inline constexpr auto neighbor_allgather = among_neighbors<true>;
inline constexpr auto neighbor_alltoall = among_neighbors<false>;

inline constexpr auto broadcast = [](BufferTypeChecker& checker, Communicator& comm, Address buffer, MPI_Count count,
                                     Type type, int root, auto...) {
    if (comm.has_peer(root) || is_root(comm, root)) checker.check_buffer(0, buffer, count, type);
};

inline constexpr auto reduce = [](BufferTypeChecker& checker, Communicator& comm, Address send, Address recv,
                                  MPI_Count count, Type type, MPI_Op, int root, auto...) {
    if (comm.has_peer(root)) checker.check_buffer(0, send, count, type);
    if (is_root(comm, root)) checker.check_buffer(1, recv, count, type);
};

inline constexpr auto win_create = [](BufferTypeChecker& checker, Communicator&, auto... rest) {
    window_memory(checker, rest...);
};

inline constexpr auto allreduce = [](BufferTypeChecker& checker, Communicator&, auto... rest) {
    reduce_local(checker, rest...);
};

inline constexpr auto exclusive_scan = [](BufferTypeChecker& checker, Communicator& comm, Address send, Address recv,
                                          MPI_Count count, Type type, auto...) {
    reduce_local(checker, send, comm.rank == 0 && send != MPI_IN_PLACE ? nullptr : recv, count, type);
};

inline constexpr auto reduce_scatter = [](BufferTypeChecker& checker, Communicator& comm, Address send, Address recv,
                                          auto counts, Type type, auto...) {
    Offset total_count = 0;
    Offset local_count = 0;
    if constexpr (std::is_integral_v<decltype(counts)>) {
        total_count = (local_count = counts) * comm.size;
    } else if (counts != nullptr) {
        for (int rank = 0; rank < comm.size; ++rank) total_count += counts[rank];
        local_count = counts[comm.rank];
    }
    checker.check_buffer(0, send, total_count, type);
    checker.check_buffer(1, recv, send == MPI_IN_PLACE ? total_count : local_count, type);
};

}  // namespace mpisafe::buffer_rules
