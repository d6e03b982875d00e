// Properties of the job in which a benchmark program runs.
#pragma once

#include <string>

namespace mpisafe::bench {

struct LaunchInfo {
    int rank = 0;
    int rank_count = 0;
    int host_count = 0;
    bool oversubscribed = false;  // some host has more ranks than processors available to them
    std::string library;
    std::string layer;  // the shared object that wraps MPI_Recv; empty if none does
};

}  // namespace mpisafe::bench
