// Caches the last valid put, get or accumulate call on a window.
#pragma once

#include <mpi.h>

#include <cstdint>

#include "safety/core/buffers/footprint.hpp"

namespace mpisafe {

// For an access with the same counts, datatypes and op, only the addresses and the epoch need to be checked.
struct RmaValidationCache {
    enum Kind : std::uint8_t { put, get, accumulate, kinds };

    struct Arguments {
        MPI_Count count = 0;
        MPI_Datatype type{};
        MPI_Count target_count = 0;
        MPI_Datatype target_type{};
        MPI_Op operation{};

        bool operator==(const Arguments&) const = default;
    };

    Arguments arguments;
    std::uint64_t handle_generation = 0;
    Range origin{};  // relative to origin_addr
    Range target{};  // relative to target_disp
};

}  // namespace mpisafe
