// Defines the report that each rank sends to the reporting rank after a digest mismatch, and formats the finding.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "safety/core/collectives/argument_digest.hpp"

namespace mpisafe {

struct RankArgumentReport {
    struct Part {
        DataChecksum flow;
        std::string text;
    };
    // Keyed by the peer's world rank, or by `each_peer`.
    using Parts = std::map<int, Part>;
    static constexpr int each_peer = -1;

    int rank = 0;           // in MPI_COMM_WORLD
    int group = 0;          // 0 or 1 in an intercommunicator
    std::string statement;  // describes the mismatched argument, as in "passed root 0"
    std::string site;
    Parts sent;
    Parts received;
    bool is_truncated = false;  // `sent` and `received` may omit peers of the call

    std::string encode() const;
    static RankArgumentReport decode(const std::string& text);
};

// Formats sorted `ranks` as "rank 3" or "ranks 0-2, 5".
std::string format_ranks(const std::vector<int>& ranks);

// Groups the ranks that have equal statements, and names one sender and receiver whose data do not match.
std::string format_mismatch(std::vector<RankArgumentReport> reports, MismatchKind mismatch, bool between_groups);

}  // namespace mpisafe
