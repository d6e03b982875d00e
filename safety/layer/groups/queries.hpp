// Implements rank translation and comparison. Invalid or unusual arguments go to the library, whose result is returned.
#pragma once

#include <mpi.h>

#include <vector>

namespace mpisafe::groups {

int translate_ranks(MPI_Group from, int count, const int* ranks, MPI_Group to, int* translated);
// Returns the rank in `group` of each member of `subgroup`.
std::vector<int> translate_all_ranks(MPI_Group group, MPI_Group subgroup);
int compare(MPI_Group first, MPI_Group second, int* result);
int compare_communicators(MPI_Comm first, MPI_Comm second, int* result);

}  // namespace mpisafe::groups
