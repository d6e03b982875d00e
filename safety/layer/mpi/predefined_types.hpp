// Lists the predefined datatypes, and queries a datatype's size and extent.
#pragma once

#include <mpi.h>

#include <utility>
#include <vector>

#include "safety/core/signature/signature.hpp"

// Pairs a predefined handle with its name. The library's names are unusable, because a program may change them.
#define MPISAFE_NAMED(handle) (std::pair{handle, #handle})

namespace mpisafe {

// Returns the standard's named datatypes that this library supports, with their signatures.
std::vector<std::pair<MPI_Datatype, Signature>> predefined_types();

std::uint64_t get_type_size(MPI_Datatype type);

// The lower bound and extent of a datatype, in bytes.
struct Extent {
    explicit Extent(MPI_Datatype type) { PMPI_Type_get_extent_x(type, &start, &length); }
    MPI_Count start = 0;
    MPI_Count length = 0;
};

}  // namespace mpisafe
