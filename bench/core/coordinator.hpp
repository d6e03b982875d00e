// Rank 0 runs the driver, and a coordinator makes the other ranks, the workers, take part in each benchmark.
#pragma once

#include <optional>

#include "bench/sampling/rounds.hpp"

namespace benchmark {
class State;
}

namespace mpisafe::bench {

struct Samples {
    Rounds rounds;
    std::int64_t messages_per_round = 1;
};

class Coordinator {
public:
    virtual ~Coordinator() = default;

    // On the workers. Returns after rank 0 has called stop_workers().
    virtual void run_worker_loop() = 0;

    // On rank 0: runs the iterations of `state` for the benchmark at `index` in the program's list.
    // Returns nothing if validation failed.
    virtual std::optional<Samples> measure(std::size_t index, benchmark::State& state) = 0;
    virtual void stop_workers() = 0;

    bool has_started = false;  // the driver has called measure()
};

}  // namespace mpisafe::bench
