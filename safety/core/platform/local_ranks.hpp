// Inspects the job's other ranks on this host through /proc, without MPI.
#pragma once

#include <optional>
#include <set>
#include <string>

namespace mpisafe {

// Returns the rank that the launcher set in the environment, or an empty string.
std::string get_launched_rank();

// Shows other ranks that this process initializes MPI through the layer. Call before PMPI_Init.
void mark_process_interposed();

// Only one rank of a job on each host scans /proc, so that the work is not quadratic in the rank count.
class LocalRanks {
public:
    LocalRanks();
    ~LocalRanks();
    LocalRanks(const LocalRanks&) = delete;
    LocalRanks& operator=(const LocalRanks&) = delete;

    // Returns false while another rank is the monitor.
    bool try_become_monitor() const;

    // Returns a rank that runs MPI without the layer, and also did at the previous call.
    std::optional<std::string> find_uninterposed_rank();

private:
    int launcher_;  // the PID of the launcher process that is the ancestor of this host's ranks
    int lock_;
    std::set<int> suspects_;
};

}  // namespace mpisafe
