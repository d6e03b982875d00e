// Translates a communicator's ranks to world ranks, and detects members of other worlds.
#include "safety/layer/objects/world_ranks.hpp"

#include <numeric>

#include "safety/layer/objects/rank_map_cache.hpp"

namespace mpisafe {
namespace {

MPI_Group get_group(MPI_Comm comm, GroupSide side) {
    MPI_Group group = MPI_GROUP_NULL;
    (side == GroupSide::remote ? PMPI_Comm_remote_group : PMPI_Comm_group)(comm, &group);
    return group;
}

// Examines only ranks `first`, `first` + `stride`, and so on.
bool find_non_world_process(MPI_Comm comm, GroupSide side, int first = 0, int stride = 1) {
    MPI_Group group = get_group(comm, side);
    int size = 0;
    PMPI_Group_size(group, &size);
    bool found = false;
    if (first < size) {
        MPI_Group subgroup = MPI_GROUP_NULL;
        int range[1][3] = {{first, size - 1, stride}};
        PMPI_Group_range_incl(group, 1, range, &subgroup);
        found = has_non_world_processes(subgroup);
        free_in_library(&subgroup);
    }
    free_in_library(&group);
    return found;
}

}  // namespace

void WorldRanks::initialize(MPI_Comm comm, GroupSide side) {
    const CommunicatorMembers& members = rank_map_cache->of(comm);
    rank_map_ = side == GroupSide::remote ? members.remote : members.local;
    if (rank_map_) return;
    MPI_Group group = get_group(comm, side);
    int size = 0;
    PMPI_Group_size(group, &size);
    std::vector<int> ranks(size);
    std::iota(ranks.begin(), ranks.end(), 0);
    translated_.resize(size);
    PMPI_Group_translate_ranks(group, size, ranks.data(), process->world_group, translated_.data());
    free_in_library(&group);
}

bool is_within_world(MPI_Comm comm, MPI_Comm origin) {
    if (origin == MPI_COMM_NULL && find_non_world_process(comm, GroupSide::local)) return false;
    int inter = 0;
    PMPI_Comm_test_inter(comm, &inter);
    if (inter == 0) return true;
    int remote_size = 0;
    PMPI_Comm_remote_size(comm, &remote_size);
    if (origin == MPI_COMM_NULL || !RankMapCache::are_exchanged(remote_size))
        return !find_non_world_process(comm, GroupSide::remote);
    // The remote group may not run the layer, so the search is divided among the local ranks.
    int rank = 0;
    int size = 0;
    PMPI_Comm_rank(origin, &rank);
    PMPI_Comm_size(origin, &size);
    int found = find_non_world_process(comm, GroupSide::remote, rank, size) ? 1 : 0;
    PMPI_Allreduce(MPI_IN_PLACE, &found, 1, MPI_INT, MPI_MAX, origin);
    return found == 0;
}

}  // namespace mpisafe
