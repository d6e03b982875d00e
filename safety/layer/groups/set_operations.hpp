// Implements union, intersection and difference: the index finds the members, and PMPI_Group_incl creates the group.
#pragma once

#include <limits>

#include "safety/layer/objects/group_table.hpp"

namespace mpisafe {

enum class SetOperation : std::uint8_t { unite, intersect, subtract };

inline int apply_in_library(SetOperation operation, MPI_Group first, MPI_Group second, MPI_Group* newgroup) {
    if (operation == SetOperation::unite) return PMPI_Group_union(first, second, newgroup);
    if (operation == SetOperation::intersect) return PMPI_Group_intersection(first, second, newgroup);
    return PMPI_Group_difference(first, second, newgroup);
}

class SetOperations {
public:
    // Times the index and the library on small groups. A static table would not work: one binary runs on the whole
    // MPICH family, in which some libraries are linear and faster than the index, and others are quadratic.
    SetOperations();

    bool index_is_ever_faster() const { return min_size_product_ != never; }
    bool index_is_faster(int size, int other_size) const {
        return std::int64_t{std::max(size, 1)} * std::max(other_size, 1) >= min_size_product_;
    }

    int apply(const CallSite& site, SetOperation operation, MPI_Group first, MPI_Group second, MPI_Group* newgroup);

private:
    static constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();

    bool measure_index_is_faster(int size);

    std::int64_t min_size_product_ = never;
};

inline Global<SetOperations> set_operations;

inline int combine_groups(const CallSite& site, SetOperation operation, MPI_Group first, MPI_Group second,
                          MPI_Group* newgroup) {
    if (active && set_operations->index_is_ever_faster()) {
        if (process->threaded) return set_operations->apply(site, operation, first, second, newgroup);
        const GroupIndex* first_index = group_table->find(first);
        const GroupIndex* second_index = group_table->find(second);
        if (first_index == nullptr || second_index == nullptr ||
            set_operations->index_is_faster(first_index->size(), second_index->size())) {
            return set_operations->apply(site, operation, first, second, newgroup);
        }
    }
    return apply_in_library(operation, first, second, newgroup);
}

// Initializes group_table, rank_map_cache and set_operations.
void start_groups();

}  // namespace mpisafe
