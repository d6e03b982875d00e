// MPICH and its derivatives never yield the CPU while they poll UCX. With more ranks than CPUs, each step of a
// collective would then take a scheduler time slice.
#pragma once

namespace mpisafe::conformance {

void enable_yield_if_oversubscribed(int rank_count);

}  // namespace mpisafe::conformance
