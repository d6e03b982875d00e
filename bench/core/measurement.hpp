// Paired rounds of one message benchmark inside one launch.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "bench/core/workload_runner.hpp"

namespace mpisafe::bench {

class Measurement {
public:
    // Prepares the benchmark at `index`, and calibrates the number of steps in a round.
    Measurement(WorkloadRunner& runner, std::size_t index, const Sampling& sampling = {});

    // Runs one round in each order of the variants. Returns the seconds of the safe variant, or if none, of the plain.
    double run_cycle();

    // Runs further cycles until the stopping rule is met.
    void run_remaining_cycles();

    // Returns false if a payload was corrupted.
    bool validate();

    void clear_samples() { rounds_ = Rounds(rule_); }

    [[nodiscard]] std::size_t get_index() const { return index_; }
    [[nodiscard]] const Rounds& get_rounds() const { return rounds_; }
    [[nodiscard]] std::int64_t get_messages_per_round() const {
        return std::int64_t{step_count_} * workload_.messages_per_step;
    }
    [[nodiscard]] std::int64_t get_messages_per_cycle() const { return get_messages_per_round() * std::ssize(orders_); }

private:
    void calibrate_step_count();

    WorkloadRunner& runner_;
    std::size_t index_;
    WorkloadInfo workload_;
    int step_count_;
    std::vector<std::vector<Variant>> orders_;
    std::minstd_rand random_engine_;
    StoppingRule rule_;
    Rounds rounds_;
};

}  // namespace mpisafe::bench
