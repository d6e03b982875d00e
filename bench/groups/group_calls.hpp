// The timed group calls.
#pragma once

#include <dlfcn.h>

#include "bench/groups/group_workload.hpp"
#include "bench/mpi/calls.hpp"
#include "bench/mpi/introspection.hpp"

namespace mpisafe::bench {

using FreeGroup = int (*)(MPI_Group*);

// The library's own PMPI_Group_free. The layer defines that symbol too, and must not slow the plain variant.
inline FreeGroup find_library_group_free() {
    static const auto function = reinterpret_cast<FreeGroup>(
        dlsym(dlopen(find_defining_library("PMPI_Group_size").c_str(), RTLD_LAZY), "PMPI_Group_free"));
    return function;
}

// Obtained through the layer, which then tracks the subgroups created from it.
inline MPI_Group get_world_group() {
    static MPI_Group world = MPI_GROUP_NULL;
    if (world == MPI_GROUP_NULL) MPI_Comm_group(MPI_COMM_WORLD, &world);
    return world;
}

struct GroupCalls {
    bool wrapped;
    FreeGroup free = wrapped ? MPI_Group_free : find_library_group_free();
    Entry<MPI_Group_translate_ranks, PMPI_Group_translate_ranks> translate = wrapped;
    Entry<MPI_Group_compare, PMPI_Group_compare> compare = wrapped;
    Entry<MPI_Group_intersection, PMPI_Group_intersection> intersection = wrapped;
    Entry<MPI_Group_union, PMPI_Group_union> set_union = wrapped;
    Entry<MPI_Group_difference, PMPI_Group_difference> difference = wrapped;
    Entry<MPI_Group_incl, PMPI_Group_incl> incl = wrapped;
    Entry<MPI_Group_excl, PMPI_Group_excl> excl = wrapped;
    Entry<MPI_Group_range_incl, PMPI_Group_range_incl> range_incl = wrapped;
    Entry<MPI_Group_range_excl, PMPI_Group_range_excl> range_excl = wrapped;
    Entry<MPI_Comm_compare, PMPI_Comm_compare> comm_compare = wrapped;
    Entry<MPI_Comm_create, PMPI_Comm_create> comm_create = wrapped;
    Entry<MPI_Comm_create_group, PMPI_Comm_create_group> comm_create_group = wrapped;
    Entry<MPI_Comm_split, PMPI_Comm_split> comm_split = wrapped;
    Entry<MPI_Intercomm_create, PMPI_Intercomm_create> intercomm_create = wrapped;
    Entry<MPI_Comm_free, PMPI_Comm_free> comm_free = wrapped;

    [[nodiscard]] MPI_Group create_subgroup(MPI_Group parent, const std::vector<int>& ranks) const {
        MPI_Group newgroup = MPI_GROUP_NULL;
        incl(parent, static_cast<int>(ranks.size()), ranks.data(), &newgroup);
        return newgroup;
    }
};

}  // namespace mpisafe::bench
