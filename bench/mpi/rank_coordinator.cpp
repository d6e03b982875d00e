// The coordinator of message benchmarks: rank 0 broadcasts each command, and every rank executes it.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>

#include "bench/core/cpu_contention_monitor.hpp"
#include "bench/core/measurement.hpp"
#include "bench/core/time_calls.hpp"
#include "bench/mpi/program.hpp"
#include "bench/mpi/workload.hpp"

namespace mpisafe::bench {
namespace {

// With --unpaired it never calls PMPI_x, because a tool may give the program a world and handles of its own.
class RankCoordinator final : public Coordinator, private WorkloadRunner {
public:
    RankCoordinator(std::span<const Benchmark> benchmarks, const Options& options, const LaunchInfo& launch)
        : benchmarks_(benchmarks),
          sampling_(options.sampling),
          unpaired_(options.unpaired),
          rank_(launch.rank),
          rank_count_(launch.rank_count) {
        Entry<MPI_Comm_dup, PMPI_Comm_dup>{unpaired_}(MPI_COMM_WORLD, &command_comm_);
    }

    void run_worker_loop() override {
        while (command_comm_ != MPI_COMM_NULL) execute({});
    }

    // Google Benchmark calls this with more and more iterations until a run is long enough, and the samples accumulate.
    // A call with no more iterations than the previous one is a repetition, and starts with no samples.
    std::optional<Samples> measure(std::size_t index, benchmark::State& state) override {
        if (!measurement_ || measurement_->get_index() != index) {
            measurement_.emplace(static_cast<WorkloadRunner&>(*this), index, sampling_);
        } else if (state.max_iterations <= previous_iterations_) {
            measurement_->clear_samples();
        }
        previous_iterations_ = state.max_iterations;
        while (state.KeepRunningBatch(measurement_->get_messages_per_cycle()))
            state.SetIterationTime(measurement_->run_cycle());
        measurement_->run_remaining_cycles();
        if (measurement_->validate())
            return Samples{measurement_->get_rounds(), measurement_->get_messages_per_round()};
        measurement_.reset();
        return {};
    }

    void stop_workers() override { execute({.action = Action::stop}); }

private:
    enum class Action { prepare, time, validate, stop };
    struct Command {
        Action action = Action::stop;
        std::size_t benchmark_index = 0;
        int step_count = 0;
        std::size_t order_length = 0;
        std::array<Variant, 18> order{};  // all six permutations of three variants
    };

    WorkloadInfo prepare(std::size_t index) override {
        execute({.action = Action::prepare, .benchmark_index = index});
        return {has_safe_variant_, workload_->get_messages_per_step(), workload_->get_step_multiple()};
    }

    std::vector<double> time_variants(std::span<const Variant> order, int step_count) override {
        Command command{.action = Action::time, .step_count = step_count};
        for (const Variant variant : order) command.order.at(command.order_length++) = variant;
        execute(command);
        return max_seconds_;
    }

    ValidationResult validate() override {
        execute({.action = Action::validate});
        return validation_;
    }

    // Collective. Only rank 0's `command` is significant.
    void execute(Command command) {
        Entry<MPI_Bcast, PMPI_Bcast>{unpaired_}(&command, sizeof command, MPI_BYTE, 0, command_comm_);
        switch (command.action) {
            case Action::prepare:
                create_workload(benchmarks_[command.benchmark_index]);
                break;
            case Action::time:
                time_workload(command);
                break;
            case Action::validate:
                validation_.cores_shared = !is_true_on_all_ranks(!contention_monitor_.was_core_shared());
                validation_.payloads_valid =
                    is_true_on_all_ranks(validation_.payloads_valid && workload_->is_payload_valid(last_step_));
                break;
            case Action::stop:
                workload_.reset();
                Entry<MPI_Comm_free, PMPI_Comm_free>{unpaired_}(&command_comm_);
                break;
        }
    }

    // Before any timing, each entry point transfers once into poisoned buffers, which also touches every page.
    void create_workload(const Benchmark& benchmark) {
        workload_.reset();
        workload_ = std::get<MessageFactory>(benchmark.descriptor.factory)(benchmark.size, rank_, rank_count_);
        has_safe_variant_ = !unpaired_ && is_true_on_all_ranks(workload_->has_safe_variant());
        validation_ = {};
        const int step_multiple = workload_->get_step_multiple();
        for (const bool wrapped : {false, true}) {
            if (wrapped && !has_safe_variant_) continue;
            // The first and the last root only: all roots would take time quadratic in the rank count.
            for (int step = 0; step < step_multiple; step += std::max(step_multiple - 1, 1)) {
                workload_->poison_buffers();
                Entry<MPI_Barrier, PMPI_Barrier>{unpaired_}(command_comm_);
                workload_->run_steps(Calls{wrapped || unpaired_}, step, 1);
                validation_.payloads_valid = validation_.payloads_valid && workload_->is_payload_valid(step);
            }
        }
        contention_monitor_ = {};
    }

    void time_workload(const Command& command) {
        std::vector<double> seconds(command.order_length);
        for (std::size_t i = 0; i < seconds.size(); ++i) {
            const Calls calls{command.order[i] == Variant::safe || unpaired_};
            Entry<MPI_Barrier, PMPI_Barrier>{unpaired_}(command_comm_);
            seconds[i] = time_calls(1, [&](int) { workload_->run_steps(calls, 0, command.step_count); });
        }
        last_step_ = command.step_count - 1;
        max_seconds_.resize(seconds.size());
        Entry<MPI_Reduce, PMPI_Reduce>{unpaired_}(seconds.data(), max_seconds_.data(), static_cast<int>(seconds.size()),
                                                  MPI_DOUBLE, MPI_MAX, 0, command_comm_);
    }

    [[nodiscard]] bool is_true_on_all_ranks(bool local_value) const {
        int value = local_value ? 1 : 0;
        Entry<MPI_Allreduce, PMPI_Allreduce>{unpaired_}(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MIN, command_comm_);
        return value == 1;
    }

    std::span<const Benchmark> benchmarks_;
    Sampling sampling_;
    bool unpaired_;
    int rank_;
    int rank_count_;
    MPI_Comm command_comm_ = MPI_COMM_NULL;  // hides the commands from the layer, and from wildcard receives
    std::unique_ptr<Workload> workload_;
    bool has_safe_variant_ = false;
    ValidationResult validation_;
    CpuContentionMonitor contention_monitor_;
    int last_step_ = 0;
    std::vector<double> max_seconds_;
    std::optional<Measurement> measurement_;  // on rank 0
    benchmark::IterationCount previous_iterations_ = 0;
};

}  // namespace

std::unique_ptr<Coordinator> make_rank_coordinator(std::span<const Benchmark> benchmarks, const Options& options,
                                                   const LaunchInfo& launch) {
    return std::make_unique<RankCoordinator>(benchmarks, options, launch);
}

}  // namespace mpisafe::bench
