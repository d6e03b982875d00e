// One rank's part of a message benchmark: its buffers, the timed calls, and the validation of the received data.
#pragma once

#include "bench/core/registry.hpp"
#include "bench/mpi/calls.hpp"

namespace mpisafe::bench {

class Workload {
public:
    virtual ~Workload() = default;

    // The timed loop. Steps are numbered, because the root, tag or datatype may depend on the step.
    virtual void run_steps(const Calls& mpi, int first_step, int step_count) = 0;

    // Overwrites the receive buffers, so that is_payload_valid() is false until data arrives.
    virtual void poison_buffers() = 0;
    [[nodiscard]] virtual bool is_payload_valid(int last_step) const = 0;

    // Usually: whether a preloaded library wraps the timed function.
    [[nodiscard]] virtual bool has_safe_variant() const = 0;
    // The divisor of a step's time: 2 for a round trip, 1 for a collective.
    [[nodiscard]] virtual int get_messages_per_step() const { return 1; }
    // The step count of a round is a multiple of this, so that, for example, every rank is the root equally often.
    [[nodiscard]] virtual int get_step_multiple() const { return 1; }
};

// A factory that calls WorkloadType(parameters..., bytes, rank, rank_count).
template <class WorkloadType>
MessageFactory make_factory(auto... parameters) {
    return [=](int bytes, int rank, int rank_count) {
        return std::make_unique<WorkloadType>(parameters..., bytes, rank, rank_count);
    };
}

}  // namespace mpisafe::bench
