// The allreduce that precedes every collective, and verifies that all ranks passed matching arguments.
#pragma once

#include <mpi.h>

#include "safety/typed/base/reduction.hpp"
#include "safety/typed/engine/context.hpp"

namespace mpisafe::typed::detail {

enum class CollectiveCall : std::uint8_t { barrier, broadcast, scatter, gather, allreduce, exit_status };

// The arguments of a collective on one rank.
struct CollectiveArguments {
    CollectiveCall call;
    const WireType* type = nullptr;
    int root = 0;
    Reduction reduction = Reduction::sum;
    std::optional<std::size_t> count{};  // empty if this rank accepts any count
    std::size_t bytes = 0;               // the size that a receiver must allocate, if known on this rank
};

struct CheckedSizes {
    std::size_t count;
    std::size_t bytes;  // the maximum of CollectiveArguments::bytes over all ranks
    std::size_t limit;  // the minimum of Limits::message_bytes over all ranks
};

// Throws the same Error on every rank, or on none.
CheckedSizes check_collective_arguments(const CollectiveArguments& arguments, EngineContext& context, MPI_Comm comm);

// Throws Error with Fault::too_large if `bytes` exceeds `limit`.
void require_within_limit(std::size_t bytes, std::size_t limit);

}  // namespace mpisafe::typed::detail
