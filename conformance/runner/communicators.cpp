#include "conformance/runner/communicators.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace mpisafe::conformance {
namespace {

using CommConstructor = std::function<void(Run&, MPI_Comm*)>;

MPI_Comm create_and_adopt(Run& run, const CommConstructor& make) {
    MPI_Comm newcomm = MPI_COMM_NULL;
    make(run, &newcomm);
    return run.adopt_comm(newcomm);
}

CommunicatorKind make_kind(const char* name, const char* function, const char* section, const CommConstructor& make) {
    return {name, function, section, [make](Run& run) { return create_and_adopt(run, make); }};
}

}  // namespace

std::vector<int> get_world_ranks(MPI_Comm comm) {
    int is_inter = 0;
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Group world = MPI_GROUP_NULL;
    CALL(MPI_Comm_test_inter, comm, &is_inter);
    is_inter ? CALL(MPI_Comm_remote_group, comm, &group) : CALL(MPI_Comm_group, comm, &group);
    CALL(MPI_Comm_group, MPI_COMM_WORLD, &world);
    int size = 0;
    CALL(MPI_Group_size, group, &size);
    std::vector<int> ranks(size);
    std::vector<int> translated(size);
    std::iota(ranks.begin(), ranks.end(), 0);
    CALL(MPI_Group_translate_ranks, group, size, ranks.data(), world, translated.data());
    CALL(MPI_Group_free, &group);
    CALL(MPI_Group_free, &world);
    return translated;
}

int translate_world_rank(MPI_Comm comm, int world_rank) {
    const std::vector<int> ranks = get_world_ranks(comm);
    const auto found = std::find(ranks.begin(), ranks.end(), world_rank);
    return found == ranks.end() ? MPI_UNDEFINED : static_cast<int>(found - ranks.begin());
}

MPI_Group make_group(Run& run, const std::vector<int>& ranks) {
    MPI_Group world = MPI_GROUP_NULL;
    MPI_Group group = MPI_GROUP_NULL;
    CALL(MPI_Comm_group, run.comm(), &world);
    CALL(MPI_Group_incl, world, static_cast<int>(ranks.size()), ranks.data(), &group);
    CALL(MPI_Group_free, &world);
    run.add_cleanup([group]() mutable { CALL(MPI_Group_free, &group); });
    return group;
}

MPI_Comm make_reversed_comm(Run& run) {
    MPI_Comm newcomm = MPI_COMM_NULL;
    CALL(MPI_Comm_split, run.comm(), 0, -run.rank(), &newcomm);
    return run.adopt_comm(newcomm);
}

MPI_Comm make_intercomm(Run& run) {
    const int side = run.rank() % 2;
    MPI_Comm local_comm = MPI_COMM_NULL;
    MPI_Comm newcomm = MPI_COMM_NULL;
    CALL(MPI_Comm_split, run.comm(), side, 0, &local_comm);
    CALL(MPI_Intercomm_create, run.adopt_comm(local_comm), 0, run.comm(), 1 - side, 9, &newcomm);
    return run.adopt_comm(newcomm);
}

std::vector<int> get_ring_neighbors(int rank, int size) {
    if (size == 2) return {1 - rank};
    return {(rank + size - 1) % size, (rank + 1) % size};
}

MPI_Comm make_cartesian_ring(Run& run) {
    const int size = run.size();
    const int periodic = 1;
    MPI_Comm newcomm = MPI_COMM_NULL;
    CALL(MPI_Cart_create, run.comm(), 1, &size, &periodic, 0, &newcomm);
    return run.adopt_comm(newcomm);
}

MPI_Comm make_graph_ring(Run& run) {
    std::vector<int> edge_index;
    std::vector<int> edges;
    for (int rank = 0; rank < run.size(); ++rank) {
        for (const int neighbor : get_ring_neighbors(rank, run.size())) edges.push_back(neighbor);
        edge_index.push_back(static_cast<int>(edges.size()));
    }
    MPI_Comm newcomm = MPI_COMM_NULL;
    CALL(MPI_Graph_create, run.comm(), run.size(), edge_index.data(), edges.data(), 0, &newcomm);
    return run.adopt_comm(newcomm);
}

MPI_Comm make_dist_graph_ring(Run& run) {
    const std::vector<int> neighbors = get_ring_neighbors(run.rank(), run.size());
    const std::vector<int> weights(neighbors.size(), 1);
    const int degree = static_cast<int>(neighbors.size());
    MPI_Comm newcomm = MPI_COMM_NULL;
    CALL(MPI_Dist_graph_create_adjacent, run.comm(), degree, neighbors.data(), weights.data(), degree, neighbors.data(),
         weights.data(), MPI_INFO_NULL, 0, &newcomm);
    return run.adopt_comm(newcomm);
}

std::vector<CommunicatorKind> list_communicator_kinds() {
    using NewComm = MPI_Comm*;
    return {
        {"world", "MPI_Init", "7.2.4", [](Run&) { return MPI_COMM_WORLD; }},
        {"split", "MPI_Comm_split", "7.4.2", make_reversed_comm},
        {"inter", "MPI_Intercomm_create", "7.6.2", make_intercomm},
        {"cart", "MPI_Cart_create", "8.5.1", make_cartesian_ring},
        {"graph", "MPI_Graph_create", "8.5.3", make_graph_ring},
        {"dist-graph-adjacent", "MPI_Dist_graph_create_adjacent", "8.5.4", make_dist_graph_ring},
        make_kind("dup-with-info", "MPI_Comm_dup_with_info", "7.4.2",
                  [](Run& run, NewComm newcomm) { CALL(MPI_Comm_dup_with_info, run.comm(), MPI_INFO_NULL, newcomm); }),
        make_kind("idup", "MPI_Comm_idup", "7.4.2",
                  [](Run& run, NewComm newcomm) {
                      MPI_Request request = MPI_REQUEST_NULL;
                      CALL(MPI_Comm_idup, run.comm(), newcomm, &request);
                      CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
                  }),
        make_kind("create", "MPI_Comm_create", "7.4.2",
                  [](Run& run, NewComm newcomm) {
                      CALL(MPI_Comm_create, run.comm(), make_group(run, {1, 0}), newcomm);
                  }),
        make_kind("create-group", "MPI_Comm_create_group", "7.4.2",
                  [](Run& run, NewComm newcomm) {
                      CALL(MPI_Comm_create_group, run.comm(), make_group(run, {1, 0}), 3, newcomm);
                  }),
        make_kind("split-type", "MPI_Comm_split_type", "7.4.2",
                  [](Run& run, NewComm newcomm) {
                      CALL(MPI_Comm_split_type, run.comm(), MPI_COMM_TYPE_SHARED, -run.rank(), MPI_INFO_NULL, newcomm);
                  }),
        make_kind("inter-dup", "MPI_Comm_dup of an intercommunicator", "7.4.2",
                  [](Run& run, NewComm newcomm) { CALL(MPI_Comm_dup, make_intercomm(run), newcomm); }),
        make_kind("inter-split", "MPI_Comm_split of an intercommunicator", "7.4.2",
                  [](Run& run, NewComm newcomm) { CALL(MPI_Comm_split, make_intercomm(run), 0, 0, newcomm); }),
        make_kind("merge", "MPI_Intercomm_merge", "7.6.2",
                  [](Run& run, NewComm newcomm) {
                      CALL(MPI_Intercomm_merge, make_intercomm(run), run.rank() == 0, newcomm);
                  }),
        make_kind("cart-sub", "MPI_Cart_sub", "8.5.7",
                  [](Run& run, NewComm newcomm) {
                      CALL(MPI_Cart_sub, make_cartesian_ring(run), std::array{1}.data(), newcomm);
                  }),
        make_kind("dist-graph", "MPI_Dist_graph_create", "8.5.4",
                  [](Run& run, NewComm newcomm) {
                      const int source = run.rank();
                      const int destination = 1 - source;
                      const int one = 1;
                      CALL(MPI_Dist_graph_create, run.comm(), 1, &source, &one, &destination, &one, MPI_INFO_NULL, 0,
                           newcomm);
                  }),
    };
}

}  // namespace mpisafe::conformance
