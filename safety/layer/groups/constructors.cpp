// Computes the members of subgroups and of communicators' groups, and stores them in the group table.
#include "safety/layer/groups/constructors.hpp"

namespace mpisafe::groups {

int register_subgroup(const CallSite& site, int code, MPI_Group parent, Selection select, int count, const int* ranks,
                      const MPI_Group* newgroup) {
    if (code != MPI_SUCCESS || !active || count < 0) return code;
    std::vector<int> processes;
    {
        const GroupTable::LockGuard lock(*group_table);
        const GroupIndex* members = group_table->find(parent);
        if (members == nullptr) return code;
        processes = select(*members, {ranks, static_cast<std::size_t>(count)});
    }
    // A library may accept erroneous `ranks`, with an unspecified result. Record the group only if the sizes match.
    int size = 0;
    PMPI_Group_size(*newgroup, &size);
    if (size == std::ssize(processes))
        group_table->add_reference(*newgroup, std::make_shared<GroupIndex>(std::move(processes)), site);
    return code;
}

int register_subgroup(const CallSite& site, int code, MPI_Group parent, Selection select, int count,
                      const Range* ranges, const MPI_Group* newgroup) {
    if (code != MPI_SUCCESS || !active || count < 0) return code;
    std::vector<int> ranks;
    ranks.reserve(count);
    for (const auto& [first, last, stride] : std::span(ranges, count)) {
        const std::int64_t distance = std::int64_t{last} - first;
        if (stride == 0 || distance * stride < 0) return code;
        for (std::int64_t rank = first; stride > 0 ? rank <= last : rank >= last; rank += stride) {
            ranks.push_back(static_cast<int>(rank));
            if (std::ssize(ranks) > process->size) return code;
        }
    }
    return register_subgroup(site, code, parent, select, static_cast<int>(ranks.size()), ranks.data(), newgroup);
}

int register_communicator_group(const CallSite& site, int code, MPI_Comm comm, GroupIndexPtr CommunicatorMembers::*side,
                                const MPI_Group* newgroup) {
    if (code != MPI_SUCCESS || !active) return code;
    if (const GroupIndexPtr& members = rank_map_cache->of(comm).*side)
        group_table->add_reference(*newgroup, members, site);
    return code;
}

}  // namespace mpisafe::groups
