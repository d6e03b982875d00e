// Caches the world ranks of a communicator's members. MPI_Group_translate_ranks may take quadratic time, so the members
// of a large communicator allgather them when it is created.
#pragma once

#include "safety/layer/objects/group_table.hpp"

namespace mpisafe {

// Either is null if unknown.
struct CommunicatorMembers {
    GroupIndexPtr local;
    GroupIndexPtr remote;
};

// Stores the rank map in an attribute, which is deleted however the communicator is freed.
class RankMapCache {
public:
    RankMapCache();

    // Below this product of `members` and the world size, translation takes microseconds, less than an exchange.
    static bool are_exchanged(int members) { return std::int64_t{members} * process->size >= 4096; }

    // Constant time. `comm` must be valid.
    const CommunicatorMembers& of(MPI_Comm comm) const;

    void set(MPI_Comm comm, const CommunicatorMembers& members) const;
    void erase(MPI_Comm comm) const;
    // Collective over a new `comm` whose members all belong to this world. Call without the Lock.
    void exchange(MPI_Comm comm) const;

private:
    int key_ = MPI_KEYVAL_INVALID;
    CommunicatorMembers world_;
    CommunicatorMembers self_;
    CommunicatorMembers unknown_;
};

inline Global<RankMapCache> rank_map_cache;

}  // namespace mpisafe
