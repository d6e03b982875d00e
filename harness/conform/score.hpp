// Recall, false alarms and F1 of one configuration.
#pragma once

#include "harness/conform/classify.hpp"

namespace mpisafe {

struct Score {
    int erroneous = 0;
    int found = 0;
    int legal = 0;
    int false_alarms = 0;

    // Rows that did not run are ignored. A finding counts even if the job then hung or crashed.
    void add(const Row& row) {
        const Outcome outcome = row.result.outcome;
        if (outcome == Outcome::unsupported || outcome == Outcome::launch_failed) return;
        if (!row.entry->is_scored()) return;
        if (row.entry->is_legal()) {
            ++legal;
            if (outcome == Outcome::false_alarm) ++false_alarms;
        } else {
            ++erroneous;
            if (outcome == Outcome::detected || row.result.detected_by == "checker") ++found;
        }
    }

    // Both require erroneous > 0.
    double recall() const { return static_cast<double>(found) / erroneous; }
    double f1() const { return 2.0 * found / (found + erroneous + false_alarms); }
};

inline Score compute_score(const std::vector<Row>& rows, const RunConfiguration& configuration) {
    Score score;
    for (const Row& row : rows) {
        if (row.get_configuration() == configuration) score.add(row);
    }
    return score;
}

}  // namespace mpisafe
