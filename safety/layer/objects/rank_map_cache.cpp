// Exchanges the rank maps of new communicators and stores them in an attribute.
#include "safety/layer/objects/rank_map_cache.hpp"

namespace mpisafe {

RankMapCache::RankMapCache()
    : world_{group_table->world(), nullptr}, self_{std::make_shared<GroupIndex>(std::vector{process->rank}), nullptr} {
    const auto on_free = [](MPI_Comm, int, void* members, void*) {
        delete static_cast<CommunicatorMembers*>(members);
        return MPI_SUCCESS;
    };
    // No copy callback: Open MPI 4 also copies attributes in MPI_Comm_create_group, whose result has other members.
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_free, &key_, nullptr);
}

const CommunicatorMembers& RankMapCache::of(MPI_Comm comm) const {
    if (comm == MPI_COMM_WORLD) return world_;
    if (comm == MPI_COMM_SELF) return self_;
    CommunicatorMembers* members = nullptr;
    int found = 0;
    PMPI_Comm_get_attr(comm, key_, &members, &found);
    return found != 0 ? *members : unknown_;
}

void RankMapCache::set(MPI_Comm comm, const CommunicatorMembers& members) const {
    if (members.local) PMPI_Comm_set_attr(comm, key_, new CommunicatorMembers(members));
}

void RankMapCache::erase(MPI_Comm comm) const {
    if (&of(comm) != &unknown_) PMPI_Comm_delete_attr(comm, key_);
}

void RankMapCache::exchange(MPI_Comm comm) const {
    if (process->fault_tolerant) return;  // a process failure must not fail a call that the program never made
    int inter = 0;
    int rank = 0;
    int size = 0;
    int remote_size = 0;
    PMPI_Comm_test_inter(comm, &inter);
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &size);
    if (inter != 0) PMPI_Comm_remote_size(comm, &remote_size);
    if (!are_exchanged(size + remote_size)) return;

    std::vector<int> local(size);
    std::vector<int> remote(remote_size);
    int code = PMPI_Allgather(&process->rank, 1, MPI_INT, (inter != 0 ? remote : local).data(), 1, MPI_INT, comm);
    if (code == MPI_SUCCESS && inter != 0) {
        // Each group has received only the remote ranks, so its rank 0 sends that list back.
        std::vector<int> counts(remote_size);
        std::vector<int> offsets(remote_size, size);
        counts.front() = size;
        offsets.front() = 0;
        code = PMPI_Allgatherv(remote.data(), rank == 0 ? remote_size : 0, MPI_INT, local.data(), counts.data(),
                               offsets.data(), MPI_INT, comm);
    }
    if (code != MPI_SUCCESS) return;
    set(comm, {std::make_shared<GroupIndex>(std::move(local)),
               inter != 0 ? std::make_shared<GroupIndex>(std::move(remote)) : nullptr});
}

}  // namespace mpisafe
