// A thread that lets the harness distinguish a waiting rank from one that is starved of CPU time.
#pragma once

#include <string>

namespace mpisafe::conformance {

// Records a `waiting` event for each interval in which the rank was able to run. Exits the process when the harness
// removes the file `lease_path`, which works on any host and lets the launcher clean up.
void start_watchdog(const std::string& lease_path);

}  // namespace mpisafe::conformance
