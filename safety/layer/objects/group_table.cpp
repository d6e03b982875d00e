// Maintains the group table, and queries the library for the members of unknown groups.
#include "safety/layer/objects/group_table.hpp"

#include <dlfcn.h>

#include <numeric>

namespace mpisafe {
namespace {

std::vector<int> make_rank_sequence(int count) {
    std::vector<int> ranks(count);
    std::iota(ranks.begin(), ranks.end(), 0);
    return ranks;
}

// Returns null if a member belongs to another world.
GroupIndexPtr query_members(MPI_Group group, int size) {
    if (has_non_world_processes(group)) return nullptr;
    std::vector<int> processes(size);
    PMPI_Group_translate_ranks(group, size, make_rank_sequence(size).data(), process->world_group, processes.data());
    return std::make_shared<GroupIndex>(std::move(processes));
}

int find_and_call_library_free(MPI_Group* group);
std::atomic<int (*)(MPI_Group*)> library_free = find_and_call_library_free;

int find_and_call_library_free(MPI_Group* group) {
    library_free = reinterpret_cast<int (*)(MPI_Group*)>(dlsym(RTLD_NEXT, "PMPI_Group_free"));
    return free_in_library(group);
}

}  // namespace

GroupTable::GroupTable() : world_(std::make_shared<GroupIndex>(make_rank_sequence(process->size))) {
    entries_.find_or_add(process->world_group).members = world_;
    entries_.find_or_add(MPI_GROUP_EMPTY).members = std::make_shared<GroupIndex>();
}

void GroupTable::add_reference(MPI_Group handle, GroupIndexPtr members, const CallSite& site) {
    if (handle == MPI_GROUP_EMPTY || handle == process->world_group) return;
    const LockGuard lock(*this);
    Entry& entry = entries_.find_or_add(handle);
    entry.sketch = members->sketch();
    entry.members = std::move(members);
    if (entry.made_at.return_address == nullptr) entry.made_at = site;
    ++entry.references;
}

std::vector<std::pair<MPI_Group, CallSite>> GroupTable::sites() const {
    std::vector<std::pair<MPI_Group, CallSite>> held;
    for (const Entry& entry : entries_.slots()) {
        if (entry.made_at.return_address != nullptr) held.emplace_back(entry.handle, entry.made_at);
    }
    return held;
}

[[gnu::noinline]] int GroupTable::release(MPI_Group* group) {
    {
        const LockGuard lock(*this);
        if (Entry& entry = entries_[*group]; entry.references > 0 && --entry.references == 0) entries_.erase(entry);
    }
    return free_in_library(group);
}

void GroupTable::record_library_work(MPI_Group first, MPI_Group second, int lookup_count) {
    constexpr int call_overhead = 16;
    int first_size = 0;
    int second_size = 0;
    PMPI_Group_size(first, &first_size);
    PMPI_Group_size(second, &second_size);
    const auto work = std::int64_t{lookup_count < 0 ? first_size : lookup_count} * second_size + call_overhead;
    add_library_work(first, first_size, work);
    if (second != first) add_library_work(second, second_size, work);
}

void GroupTable::add_library_work(MPI_Group handle, int size, std::int64_t work) {
    {
        const LockGuard lock(*this);
        if (find(handle) != nullptr) return;
        Entry& entry = entries_.find_or_add(handle);
        entry.references = std::max(entry.references, 1);  // the caller's reference
        entry.library_work += work;
        if (entry.has_non_world_processes || entry.library_work <= 2 * std::int64_t{size} * process->size) return;
    }
    GroupIndexPtr members = query_members(handle, size);
    const LockGuard lock(*this);
    if (Entry& entry = entries_[handle]; entry.references > 0 && !entry.members) {
        entry.has_non_world_processes = members == nullptr;
        entry.members = std::move(members);
    }
}

// MPI_Group_translate_ranks is not sufficient: MPICH 4.0 translates such members to world ranks.
bool has_non_world_processes(MPI_Group group) {
    MPI_Group outside = MPI_GROUP_NULL;
    int outside_count = 0;
    if (PMPI_Group_difference(group, process->world_group, &outside) != MPI_SUCCESS) return true;
    PMPI_Group_size(outside, &outside_count);
    free_in_library(&outside);
    return outside_count > 0;
}

int free_in_library(MPI_Group* group) { return library_free.load(std::memory_order_relaxed)(group); }

int free_group(MPI_Group* group) {
    const bool may_be_known = (active || finalize_is_running) && group != nullptr &&
                              (process->threaded || group_table->counts_references_to(*group));
    return may_be_known ? group_table->release(group) : free_in_library(group);
}

}  // namespace mpisafe
