// Tracks incomplete MPI_Comm_idup requests. Open MPI runs their steps whenever it makes progress, with two effects:
// - The steps are collectives on the parent, and can be mismatched with other collectives that start on it meanwhile.
//   So constructors, and collectives whose digests are reduced on the parent, first wait for its pending requests.
// - Once the first step has run, no constructor on a later communicator can start until all ranks have called
//   MPI_Comm_idup. Waiting for digests would run that step in programs where the library alone does not. So a
//   constructor then sends its digest, enters the library at once, and completes the digest exchange afterwards.
#pragma once

#include <vector>

#include "safety/layer/objects/communicators.hpp"
#include "safety/layer/requests/request_table.hpp"

namespace mpisafe {

// Always empty on other libraries.
class PendingIdups {
public:
    // Call under the Lock.
    void add(Request& request, const Communicator& parent);
    void remove(const Request& request);

    // Call without the Lock.
    void wait_for(const Communicator& parent);
    bool has_idup_on_other_parent(const Communicator* parent);

private:
    struct Entry {
        Request* request;
        const Communicator* parent;
    };
    std::vector<Entry> entries_;
};

inline Global<PendingIdups> pending_idups;

}  // namespace mpisafe
