// One function for each way to create a communicator.
#pragma once

#include "conformance/runner/run.hpp"

namespace mpisafe::conformance {

// The world rank of each process that `comm` addresses: those of the remote group on an intercommunicator.
std::vector<int> get_world_ranks(MPI_Comm comm);
// The rank by which `comm` addresses a process of the world, or MPI_UNDEFINED.
int translate_world_rank(MPI_Comm comm, int world_rank);

// The group of the world ranks `ranks`, in that order. `run` frees it.
MPI_Group make_group(Run& run, const std::vector<int>& ranks);

// The world in reverse order.
MPI_Comm make_reversed_comm(Run& run);
// An intercommunicator between the even and the odd ranks.
MPI_Comm make_intercomm(Run& run);
// Ring topologies. A rank's neighbors are its predecessor and successor; with two ranks, the graphs have one neighbor.
MPI_Comm make_cartesian_ring(Run& run);
MPI_Comm make_graph_ring(Run& run);
MPI_Comm make_dist_graph_ring(Run& run);
std::vector<int> get_ring_neighbors(int rank, int size);

// A way to create a communicator that connects ranks 0 and 1 of a two-rank world.
struct CommunicatorKind {
    std::string name;
    std::string function;
    std::string section;
    std::function<MPI_Comm(Run&)> make;
};
std::vector<CommunicatorKind> list_communicator_kinds();

}  // namespace mpisafe::conformance
