// The exported C functions, which are generated from safety/api/functions.toml. The headers of this directory hold
// their handlers. Only this file uses them, and their internal linkage lets the compiler inline each into its wrapper.
#include "safety/layer/collectives/collective.hpp"
#include "safety/layer/collectives/patterns.hpp"
#include "safety/layer/comm_create/comm_create_group.hpp"
#include "safety/layer/comm_create/intercomm_create.hpp"
#include "safety/layer/entry/c/constructors.hpp"
#include "safety/layer/entry/c/datatypes.hpp"
#include "safety/layer/entry/c/environment.hpp"
#include "safety/layer/entry/c/files.hpp"
#include "safety/layer/entry/c/point_to_point.hpp"
#include "safety/layer/entry/c/remote_accesses.hpp"
#include "safety/layer/entry/c/requests.hpp"
#include "safety/layer/entry/c/window_synchronization.hpp"
#include "safety/layer/p2p/probe.hpp"
#include "safety/layer/p2p/sendrecv.hpp"

#ifdef OPEN_MPI
extern "C" {
#include <mpi-ext.h>
}
#endif

using namespace mpisafe;

#pragma GCC visibility push(default)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
extern "C" {

#include "mpisafe/generated/c_wrappers.inc"

// The only PMPI name that the layer defines. Fortran bindings and other tools free groups through it, and the next
// group with the same handle would be mistaken for the freed one.
int PMPI_Group_free(MPI_Group* group) { return free_group(group); }

[[gnu::alias("PMPI_Group_free")]] int MPI_Group_free(MPI_Group* group);
}
#pragma GCC diagnostic pop
#pragma GCC visibility pop
