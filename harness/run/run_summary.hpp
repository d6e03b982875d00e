// The summary of the layer's logs after a job has ended.
#pragma once

#include <optional>
#include <string>

#include "harness/launch/job.hpp"
#include "harness/results/layer_log.hpp"
#include "harness/support/json.hpp"

namespace mpisafe {

struct RunSummary {
    struct Launch {
        const Mpi& mpi;
        const Job& job;
        int program_status;
    };

    LayerLog log;
    std::optional<Launch> launch{};  // known to `run`, but not to `summary`

    // Why the absence of findings proves nothing. Empty if every rank ran under the layer and calls were checked.
    std::string find_problem() const;
    int get_exit_status() const;
    std::string to_text() const;
    Json to_json() const;
    std::string to_junit() const;

private:
    int get_rank_count() const;
    std::string format_headline() const;
    std::string find_launch_problem() const;
    std::string find_log_problem() const;
};

}  // namespace mpisafe
