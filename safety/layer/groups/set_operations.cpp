// Implements the set operations on the group index, and calibrates them against the library.
#include "safety/layer/groups/set_operations.hpp"

#include <chrono>

#include "safety/layer/objects/rank_map_cache.hpp"

namespace mpisafe {
namespace {

MPI_Group create_tracked_group(const std::vector<int>& processes) {
    MPI_Group group = MPI_GROUP_NULL;
    PMPI_Group_incl(process->world_group, static_cast<int>(processes.size()), processes.data(), &group);
    group_table->add_reference(group, std::make_shared<GroupIndex>(processes), {});
    return group;
}

}  // namespace

SetOperations::SetOperations() {
    for (const int size : {8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256}) {
        if (size > process->size) break;
        min_size_product_ = std::int64_t{size} * size;
        if (measure_index_is_faster(size)) return;
    }
    min_size_product_ = never;
}

// Times a union of equal sets in opposite order, the best case for a search and the worst for the index. Takes the
// minimum time of each method, because other attempts may have been preempted.
bool SetOperations::measure_index_is_faster(int size) {
    using Clock = std::chrono::steady_clock;
    constexpr int attempt_count = 7;
    const auto& world = group_table->world()->processes();
    MPI_Group first = create_tracked_group({world.begin(), world.begin() + size});
    MPI_Group second = create_tracked_group({world.rend() - size, world.rend()});
    const auto measure_time = [](auto make) {
        const auto start = Clock::now();
        MPI_Group newgroup = MPI_GROUP_NULL;
        make(&newgroup);
        group_table->release(&newgroup);
        return Clock::now() - start;
    };
    auto index_time = Clock::duration::max();
    auto library_time = index_time;
    for (int attempt = 0; attempt < attempt_count; ++attempt) {
        index_time = std::min(index_time, measure_time([&](MPI_Group* newgroup) {
                                  apply({}, SetOperation::unite, first, second, newgroup);
                              }));
        library_time = std::min(library_time,
                                measure_time([&](MPI_Group* newgroup) { PMPI_Group_union(first, second, newgroup); }));
    }
    group_table->release(&first);
    group_table->release(&second);
    return index_time * 5 < library_time * 4;
}

[[gnu::noinline]] int SetOperations::apply(const CallSite& site, SetOperation operation, MPI_Group first,
                                           MPI_Group second, MPI_Group* newgroup) {
    const bool unites = operation == SetOperation::unite;
    // The layer derives a union from the world group, so the result would not belong to its operands' session.
    if (newgroup == nullptr || (unites && program_uses_sessions)) {
        return apply_in_library(operation, first, second, newgroup);
    }
    bool unknown = false;
    bool indexed = false;
    std::vector<int> ranks;
    std::vector<int> processes;
    {
        const GroupTable::LockGuard lock(*group_table);
        const GroupIndex* first_index = group_table->find(first);
        const GroupIndex* second_index = group_table->find(second);
        unknown = first_index == nullptr || second_index == nullptr;
        indexed = !unknown && index_is_faster(first_index->size(), second_index->size()) &&
                  first_index->make_searchable() && second_index->make_searchable();
        if (indexed && unites) {
            processes = unite_processes(*first_index, *second_index);
        } else if (indexed) {
            ranks = (operation == SetOperation::intersect ? find_common_ranks : find_other_ranks)(*first_index,
                                                                                                  *second_index);
            processes = select_processes(*first_index, ranks);
        }
    }
    if (!indexed) {
        const int code = apply_in_library(operation, first, second, newgroup);
        if (unknown && code == MPI_SUCCESS) group_table->record_library_work(first, second);
        return code;
    }
    const auto count = static_cast<int>(processes.size());
    const int code =
        PMPI_Group_incl(unites ? process->world_group : first, count, (unites ? processes : ranks).data(), newgroup);
    if (code == MPI_SUCCESS && count > 0)
        group_table->add_reference(*newgroup, std::make_shared<GroupIndex>(std::move(processes)), site);
    return code;
}

void start_groups() {
    group_table.start();
    rank_map_cache.start();
    set_operations.start();
}

}  // namespace mpisafe
