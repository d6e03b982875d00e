// Records the members of the groups that the library creates. Each function passes through the PMPI call's `code`.
#pragma once

#include "safety/layer/objects/rank_map_cache.hpp"

namespace mpisafe::groups {

using Selection = std::vector<int> (*)(const GroupIndex&,
                                       std::span<const int> ranks);  // select_processes or exclude_processes
using Range = int[3];                                                // first, last, stride

int register_subgroup(const CallSite& site, int code, MPI_Group parent, Selection select, int count, const int* ranks,
                      const MPI_Group* newgroup);
int register_subgroup(const CallSite& site, int code, MPI_Group parent, Selection select, int count,
                      const Range* ranges, const MPI_Group* newgroup);
int register_communicator_group(const CallSite& site, int code, MPI_Comm comm, GroupIndexPtr CommunicatorMembers::*side,
                                const MPI_Group* newgroup);

}  // namespace mpisafe::groups
