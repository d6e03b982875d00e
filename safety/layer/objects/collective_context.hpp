// Holds the per-communicator state for exchanging the argument digests of collectives.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace mpisafe {

class Communicator;
class Peer;

struct CollectiveContext {
    CollectiveContext() = default;
    CollectiveContext(const CollectiveContext&) = delete;
    CollectiveContext& operator=(const CollectiveContext&) = delete;
    ~CollectiveContext();

    // Up to these sizes, one round of direct control packets is faster than the log(P) rounds of a reduction.
    static constexpr int max_direct_size = 4;
    static constexpr int max_direct_size_on_host = 8;

    void set_up(Communicator& communicator);

    // The number of collectives that this rank has entered.
    std::uint64_t collective_sequence = 0;

    // If `direct`, each rank sends its digest to all `others`. In a larger communicator the library reduces the
    // digests, over `merged` in the case of an intercommunicator. A large object context uses the dissemination
    // algorithm.
    bool direct = false;
    bool on_host = false;
    std::vector<Peer*> others;
    MPI_Comm merged = MPI_COMM_NULL;

    void set_merged(Communicator& communicator, MPI_Comm handle);
    static void free_merged_communicators(bool only_of_freed);

    // This rank's DataChecksum weights, and the sums of its peers' weights.
    std::uint64_t as_sender = 0, as_receiver = 0;
    std::uint64_t all_senders = 0, all_receivers = 0;

    struct Neighbors {
        bool has_topology = false;
        std::vector<int> sources, destinations;
    };
    const Neighbors& neighbors(const Communicator& communicator);

private:
    std::optional<Neighbors> neighbors_;
};

}  // namespace mpisafe
