// One launch of a case program, monitored until it exits or hangs.
#pragma once

#include <optional>

#include "harness/conform/case_list.hpp"
#include "harness/conform/rank_log.hpp"
#include "harness/conform/run_configuration.hpp"
#include "harness/launch/job.hpp"

namespace mpisafe {

// Cases that share a launch. They have the same number of ranks, and are all legal or all erroneous.
struct Batch {
    const Mpi* mpi;
    Mode mode;
    std::vector<const CaseInfo*> cases;
    const Checker* checker = nullptr;  // if set, `cases` has one element

    RunConfiguration get_configuration() const { return {mpi, mode, checker}; }
};

// What happened during one case, or after the last.
struct Observation {
    enum class Termination { finished, hung, died };
    Termination termination = Termination::finished;
    std::vector<RankRecord> ranks{};
    int status = 0;                 // the launcher's, if the job died
    std::string launcher_output{};  // likewise

    // The first non-empty `field` in rank order, or an empty string.
    std::string find_first(std::string RankRecord::*field) const;
};

struct LaunchResult {
    std::string launch_failure{};           // why no case could run, or empty
    std::vector<Observation> cases{};       // a prefix of the batch; non-empty unless the launch failed
    std::optional<Observation> epilogue{};  // MPI_Finalize and exit, if every case finished
    std::string other_output{};             // the launcher's, and the ranks' before the first case
};

// `timeout_factor` and `hang_timeout` are those of RunSettings. All ranks must be able to write under `log_root`.
LaunchResult run_batch(const Batch& batch, const std::filesystem::path& log_root, double timeout_factor,
                       double hang_timeout);

// The job without monitoring, as a user would launch it.
Job make_batch_job(const Batch& batch);

}  // namespace mpisafe
