// Gives the layer's checks the world ranks of a communicator's members, without a search per member.
#pragma once

#include "safety/layer/objects/group_table.hpp"

namespace mpisafe {

enum class GroupSide : std::uint8_t { local, remote };

// The world ranks of one group of a communicator. It holds no MPI_Group, which would keep a session in use.
class WorldRanks {
public:
    // Call once, after RankMapCache::exchange() on `comm`.
    void initialize(MPI_Comm comm, GroupSide side);
    int operator[](int rank) const { return rank_map_ ? rank_map_->processes()[rank] : translated_[rank]; }

private:
    GroupIndexPtr rank_map_;
    std::vector<int> translated_;  // from the library, if there is no rank map
};

// Returns whether all members of the new `comm` belong to this world. `origin` is MPI_COMM_NULL, or the communicator
// within the world from which the local group was taken. If `comm` is an intercommunicator, `origin` has exactly the
// local group, and the call is collective over `origin`.
bool is_within_world(MPI_Comm comm, MPI_Comm origin);

}  // namespace mpisafe
