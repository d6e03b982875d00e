// Classifies the cases that terminate the job themselves: by MPI_Abort, an exit status or a process failure.
#pragma once

#include "harness/conform/classify.hpp"

namespace mpisafe {

// Sets result.outcome and result.deviation. The standard's advice and the ULFM draft are not binding, so the outcome is
// never a violation: a failure gets the outcome that an erroneous case would.
void classify_termination(CaseResult& result, const CaseInfo& entry, const Observation& observation);

// Whether the rank was still running when the launcher returned, or when the job was found to hang.
bool has_outlived_job(const RankRecord& record, const Observation& observation);

}  // namespace mpisafe
