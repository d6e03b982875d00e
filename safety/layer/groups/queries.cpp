// Translates ranks and compares groups and communicators through the group index.
#include "safety/layer/groups/queries.hpp"

#include <functional>
#include <numeric>
#include <optional>

#include "safety/layer/groups/set_operations.hpp"
#include "safety/layer/objects/communicators.hpp"
#include "safety/layer/objects/rank_map_cache.hpp"

namespace mpisafe::groups {
namespace {

static_assert(MPI_PROC_NULL < 0, "translate() takes negative ranks for null");

bool are_disjoint(const int* one, const int* other, int count) {
    return std::less_equal{}(one + count, other) || std::less_equal{}(other + count, one);
}

int to_mpi_result(Relation found) {
    return found == Relation::identical ? MPI_IDENT : found == Relation::similar ? MPI_SIMILAR : MPI_UNEQUAL;
}

// Returns nothing if the library must do the comparison. Requires a GroupTable::LockGuard.
[[gnu::always_inline]] inline std::optional<int> try_compare(const GroupIndex* first, const GroupIndex* second) {
    if (first == nullptr || second == nullptr) return {};
    if (first->is_trivially_unequal(*second) || first->differs_in_first_process(*second)) return MPI_UNEQUAL;
    if (!first->make_searchable() || !second->make_searchable()) return {};
    return to_mpi_result(compare_groups(*first, *second));
}

bool should_use_index(MPI_Comm first, MPI_Comm second) {
    const Lock lock;
    const Communicator* one = communicators->find(first);
    if (one == nullptr || one->inter || !RankMapCache::are_exchanged(one->size)) return false;
    if (!set_operations->index_is_faster(one->size, one->size)) return false;
    const Communicator* other = communicators->find(second);
    return other != nullptr && !other->inter && other->size == one->size;
}

[[gnu::noinline]] int compare_slow_path(MPI_Group first, MPI_Group second, int* result) {
    if (!active || first == second || result == nullptr) return PMPI_Group_compare(first, second, result);
    {
        const GroupTable::LockGuard lock(*group_table);
        if (const auto found = try_compare(group_table->find(first), group_table->find(second))) {
            group_table->update_sketch(first);
            group_table->update_sketch(second);
            *result = *found;
            return MPI_SUCCESS;
        }
    }
    const int code = PMPI_Group_compare(first, second, result);
    // The library usually detects unequal groups at the first member.
    if (code == MPI_SUCCESS) group_table->record_library_work(first, second, *result == MPI_UNEQUAL ? 1 : -1);
    return code;
}

[[gnu::noinline]] int compare_searchable(const GroupIndex& first, const GroupIndex& second, int* result) {
    *result = to_mpi_result(compare_groups(first, second));
    return MPI_SUCCESS;
}

// The library detects most unequal groups early, so that case must make no function call here.
[[gnu::always_inline]] inline int compare_entries(MPI_Group first, MPI_Group second, int* result,
                                                  const GroupTable::Entry& one, const GroupTable::Entry& other) {
    if (one.sketch.differs_from(other.sketch)) [[likely]] {
        *result = MPI_UNEQUAL;
        return MPI_SUCCESS;
    }
    const bool searchable = first != second && one.sketch.is_complete() && other.sketch.is_complete();
    return searchable ? compare_searchable(*one.members, *other.members, result)
                      : compare_slow_path(first, second, result);
}

[[gnu::noinline]] int compare_after_probing(MPI_Group first, MPI_Group second, int* result) {
    return compare_entries(first, second, result, group_table->get_entry(first), group_table->get_entry(second));
}

[[gnu::noinline]] int compare_rank_maps(MPI_Comm first, MPI_Comm second, int* result) {
    if (first != second && result != nullptr && should_use_index(first, second)) {
        const GroupIndex* one = rank_map_cache->of(first).local.get();
        const GroupIndex* other = rank_map_cache->of(second).local.get();
        const GroupTable::LockGuard lock(*group_table);
        if (const auto found = try_compare(one, other)) {
            *result = *found == MPI_IDENT ? MPI_CONGRUENT : *found;
            return MPI_SUCCESS;
        }
    }
    return PMPI_Comm_compare(first, second, result);
}

}  // namespace

int translate_ranks(MPI_Group from, int count, const int* ranks, MPI_Group to, int* translated) {
    if (!active || count <= 0 || ranks == nullptr || translated == nullptr || !are_disjoint(ranks, translated, count)) {
        return PMPI_Group_translate_ranks(from, count, ranks, to, translated);
    }
    bool unknown = false;
    {
        const GroupTable::LockGuard lock(*group_table);
        const GroupIndex* source = group_table->find(from);
        const GroupIndex* target = group_table->find(to);
        unknown = source == nullptr || target == nullptr;
        if (!unknown && target->make_searchable() &&
            translate(*source, {ranks, static_cast<std::size_t>(count)}, *target, translated,
                      {.undefined = MPI_UNDEFINED, .null = MPI_PROC_NULL})) {
            return MPI_SUCCESS;
        }
    }
    const int code = PMPI_Group_translate_ranks(from, count, ranks, to, translated);
    if (code != MPI_SUCCESS) return code;
    if (unknown) group_table->record_library_work(from, to, count);
    // Some libraries translate MPI_PROC_NULL to MPI_UNDEFINED if a group is empty, which violates the standard.
    for (int i = 0; i < count; ++i) {
        if (ranks[i] == MPI_PROC_NULL) translated[i] = MPI_PROC_NULL;
    }
    return code;
}

int compare(MPI_Group first, MPI_Group second, int* result) {
    if (!active || process->threaded || result == nullptr) [[unlikely]]
        return compare_slow_path(first, second, result);
    const GroupTable::Entry& one = group_table->get_home_entry(first);
    const GroupTable::Entry& other = group_table->get_home_entry(second);
    if (one.handle != first || other.handle != second) [[unlikely]]
        return compare_after_probing(first, second, result);
    return compare_entries(first, second, result, one, other);
}

int compare_communicators(MPI_Comm first, MPI_Comm second, int* result) {
    const bool may_use_index =
        active && set_operations->index_is_ever_faster() && RankMapCache::are_exchanged(process->size);
    return (may_use_index ? compare_rank_maps : PMPI_Comm_compare)(first, second, result);
}

std::vector<int> translate_all_ranks(MPI_Group group, MPI_Group subgroup) {
    int size = 0;
    PMPI_Group_size(subgroup, &size);
    std::vector<int> part_ranks(size);
    std::vector<int> ranks(size);
    std::iota(part_ranks.begin(), part_ranks.end(), 0);
    if (size != 0) translate_ranks(subgroup, size, part_ranks.data(), group, ranks.data());
    return ranks;
}

}  // namespace mpisafe::groups
