// Every collective, in its blocking, non-blocking, persistent and large-count forms.
#include <algorithm>

#include "conformance/cases/collective/collective_call.hpp"

// A lambda that calls the form of the function that a CollectiveCall selects. `s` and `r` are its send and receive
// arguments.
#define FORMS(blocking_call, nonblocking_call, ...)                                                                   \
    [](CollectiveCall& o) {                                                                                           \
        const BufferArguments& s = o.send;                                                                            \
        const BufferArguments& r = o.receive;                                                                         \
        const bool large = o.arguments.large_count;                                                                   \
        if (o.arguments.mode == Mode::blocking) return COUNTED(CALL, large, blocking_call, __VA_ARGS__, o.comm);      \
        if (o.arguments.mode == Mode::nonblocking) {                                                                  \
            return COUNTED(CALL, large, nonblocking_call, __VA_ARGS__, o.comm, &o.request);                           \
        }                                                                                                             \
        return COUNTED(CALL_PERSISTENT, large, blocking_call##_init, __VA_ARGS__, o.comm, MPI_INFO_NULL, &o.request); \
    }

#define EQUAL(side) (side).data, (side).count, (side).type
#define PER_PEER(side) (side).data, (side).counts, (side).displacements, (side).type
#define WITH_TYPES(side) (side).data, (side).counts, (side).byte_displacements, (side).types.data()
#define REDUCTION s.data, r.data, s.count, s.type, o.op

namespace mpisafe::conformance {
namespace {

bool call_barrier(CollectiveCall& o) {
    if (o.arguments.mode == Mode::blocking) return CALL(MPI_Barrier, o.comm);
    if (o.arguments.mode == Mode::nonblocking) return CALL(MPI_Ibarrier, o.comm, &o.request);
    return CALL_PERSISTENT(MPI_Barrier_init, o.comm, MPI_INFO_NULL, &o.request);
}

}  // namespace

const std::vector<Collective>& list_collectives() {
    using enum Flow;
    using enum Counts;
    using enum ReductionScope;
    static const std::vector<Collective> table{
        {"barrier", "MPI_Barrier", "6.3", none, call_barrier},
        {"bcast", "MPI_Bcast", "6.4", broadcast, FORMS(MPI_Bcast, MPI_Ibcast, EQUAL(s.buffer ? s : r), o.root)},
        {"gather", "MPI_Gather", "6.5", gather, FORMS(MPI_Gather, MPI_Igather, EQUAL(s), EQUAL(r), o.root)},
        {"gatherv", "MPI_Gatherv", "6.5", gather, FORMS(MPI_Gatherv, MPI_Igatherv, EQUAL(s), PER_PEER(r), o.root),
         per_peer},
        {"scatter", "MPI_Scatter", "6.6", scatter, FORMS(MPI_Scatter, MPI_Iscatter, EQUAL(s), EQUAL(r), o.root)},
        {"scatterv", "MPI_Scatterv", "6.6", scatter, FORMS(MPI_Scatterv, MPI_Iscatterv, PER_PEER(s), EQUAL(r), o.root),
         per_peer},
        {"allgather", "MPI_Allgather", "6.7", all_gather, FORMS(MPI_Allgather, MPI_Iallgather, EQUAL(s), EQUAL(r))},
        {"allgatherv", "MPI_Allgatherv", "6.7", all_gather,
         FORMS(MPI_Allgatherv, MPI_Iallgatherv, EQUAL(s), PER_PEER(r)), per_peer},
        {"alltoall", "MPI_Alltoall", "6.8", all_to_all, FORMS(MPI_Alltoall, MPI_Ialltoall, EQUAL(s), EQUAL(r))},
        {"alltoallv", "MPI_Alltoallv", "6.8", all_to_all,
         FORMS(MPI_Alltoallv, MPI_Ialltoallv, PER_PEER(s), PER_PEER(r)), per_peer},
        {"alltoallw", "MPI_Alltoallw", "6.8", all_to_all,
         FORMS(MPI_Alltoallw, MPI_Ialltoallw, WITH_TYPES(s), WITH_TYPES(r)), per_peer_with_types},
        {"reduce", "MPI_Reduce", "6.9.1", gather, FORMS(MPI_Reduce, MPI_Ireduce, REDUCTION, o.root), equal, all},
        {"allreduce", "MPI_Allreduce", "6.9.6", all_gather, FORMS(MPI_Allreduce, MPI_Iallreduce, REDUCTION), equal,
         all},
        {"reduce-scatter-block", "MPI_Reduce_scatter_block", "6.10.1", all_to_all,
         FORMS(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, REDUCTION), equal, all},
        {"reduce-scatter", "MPI_Reduce_scatter", "6.10.2", all_to_all,
         FORMS(MPI_Reduce_scatter, MPI_Ireduce_scatter, s.data, r.data, s.counts, s.type, o.op), per_peer, all},
        {"scan", "MPI_Scan", "6.11.1", all_gather, FORMS(MPI_Scan, MPI_Iscan, REDUCTION), equal, up_to_self},
        {"exscan", "MPI_Exscan", "6.11.2", all_gather, FORMS(MPI_Exscan, MPI_Iexscan, REDUCTION), equal, before_self},
        {"neighbor-allgather", "MPI_Neighbor_allgather", "8.6.1", all_gather,
         FORMS(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, EQUAL(s), EQUAL(r)), equal, nothing, true},
        {"neighbor-allgatherv", "MPI_Neighbor_allgatherv", "8.6.1", all_gather,
         FORMS(MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, EQUAL(s), PER_PEER(r)), per_peer, nothing, true},
        {"neighbor-alltoall", "MPI_Neighbor_alltoall", "8.6.2", all_to_all,
         FORMS(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, EQUAL(s), EQUAL(r)), equal, nothing, true},
        {"neighbor-alltoallv", "MPI_Neighbor_alltoallv", "8.6.2", all_to_all,
         FORMS(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, PER_PEER(s), PER_PEER(r)), per_peer, nothing, true},
        {"neighbor-alltoallw", "MPI_Neighbor_alltoallw", "8.6.2", all_to_all,
         FORMS(MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, WITH_TYPES(s), WITH_TYPES(r)), per_peer_with_types,
         nothing, true},
    };
    return table;
}

const Collective& find_collective(const std::string& name) {
    const auto found = std::ranges::find(list_collectives(), name, &Collective::name);
    if (found == list_collectives().end()) std::abort();
    return *found;
}

}  // namespace mpisafe::conformance
