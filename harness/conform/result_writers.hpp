// Serializes the rows as conformance.json and junit.xml.
#pragma once

#include "harness/conform/classify.hpp"

namespace mpisafe {

// The properties of a run that are known before it starts.
struct RunMetadata {
    const std::vector<Mpi>& mpis;
    std::vector<RunConfiguration> configurations;
    int repeats;
    std::map<RunConfiguration, std::string> fingerprints{};
};

std::string format_conformance_json(const std::vector<Row>& rows, const RunMetadata& metadata, bool complete);
std::string format_junit_xml(const std::vector<Row>& rows);

}  // namespace mpisafe
