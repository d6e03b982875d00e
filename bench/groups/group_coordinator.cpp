#include "bench/groups/group_coordinator.hpp"

#include <benchmark/benchmark.h>
#include <mpi.h>

#include <algorithm>
#include <thread>

#include "bench/core/cpu_contention_monitor.hpp"
#include "bench/groups/group_workload.hpp"
#include "bench/groups/idle_yield.hpp"
#include "bench/mpi/introspection.hpp"

namespace mpisafe::bench {
namespace {

using Scope = GroupFactory::Scope;

// The variants may differ by a factor of a thousand, so each gets its own call count.
int calibrate_call_count(GroupWorkload& workload, bool wrapped, int max_call_count) {
    constexpr double target_seconds = 50e-6;  // for one variant in one round
    int call_count = 1;
    // Two consecutive long samples, so that one preemption cannot make the rounds short.
    for (int long_sample_count = 0; call_count < max_call_count && long_sample_count < 2;) {
        long_sample_count = workload.measure_seconds(wrapped, call_count) >= target_seconds ? long_sample_count + 1 : 0;
        if (long_sample_count == 0) call_count *= 2;
    }
    return call_count;
}

class GroupCoordinator final : public Coordinator {
public:
    GroupCoordinator(std::span<const Benchmark> benchmarks, const Sampling& sampling, int rank_count)
        : benchmarks_(benchmarks),
          // There are hundreds of series, and an exponent needs less precision than an overhead of a few percent.
          rule_{2 * sampling.precision_percent, 18, sampling.seconds / 25, sampling.seconds / 5},
          rank_count_(rank_count) {
        PMPI_Comm_dup(MPI_COMM_WORLD, &command_comm_);
        int has_layer = is_wrapped("MPI_Group_translate_ranks") ? 1 : 0;
        PMPI_Allreduce(MPI_IN_PLACE, &has_layer, 1, MPI_INT, MPI_MIN, command_comm_);
        has_layer_ = has_layer == 1;
    }

    void run_worker_loop() override {
        for (int index = wait_for_command(); index != stop_command; index = wait_for_command()) {
            const GroupFactory& factory = *benchmarks_[index].get_group_factory();
            const auto workload = factory.create(benchmarks_[index].size);
            if (factory.scope == Scope::collective) validate_and_sample(*workload, factory);
            wait_for_command();  // the workload must exist until rank 0 has finished
        }
        set_coarse_timer_slack(true);
    }

    // The driver requests one iteration, whose time is the median of one call.
    std::optional<Samples> measure(std::size_t index, benchmark::State& state) override {
        const Benchmark& benchmark = benchmarks_[index];
        const GroupFactory& factory = *benchmark.get_group_factory();
        const int participant_count = factory.scope == Scope::local ? 1 : benchmark.size;
        std::optional<Samples> samples;
        while (state.KeepRunning()) {
            send_command(static_cast<int>(index), participant_count);
            const auto workload = factory.create(benchmark.size);
            samples = validate_and_sample(*workload, factory);
            send_command(stop_command, participant_count);
            if (!samples) continue;
            const Variant reported = samples->rounds.has_safe_variant() ? Variant::safe : Variant::plain;
            state.SetIterationTime(samples->rounds.estimate_microseconds(reported).median / 1e6);
        }
        return samples;
    }

    void stop_workers() override {
        send_command(stop_command, rank_count_);
        set_coarse_timer_slack(true);
    }

private:
    // Ends the current benchmark, or if there is none, the worker loop. Any other command is a benchmark's index.
    static constexpr int stop_command = -1;

    // Depends only on values that `workload` returns, so the members of a collective workload make the same calls.
    std::optional<Samples> validate_and_sample(GroupWorkload& workload, const GroupFactory& factory) const {
        if (!workload.validate_result()) return {};
        constexpr int max_first_calls = 16;  // their groups are all created beforehand, and should stay in the cache
        const int max_calls = factory.scope == Scope::collective ? 1 : factory.first_call ? max_first_calls : 1 << 20;
        const bool has_safe_variant = has_layer_ && workload.uses_mpi();
        const int plain_call_count = calibrate_call_count(workload, false, max_calls);
        const int safe_call_count = has_safe_variant ? calibrate_call_count(workload, true, max_calls) : 0;

        const CpuContentionMonitor contention_monitor;
        Rounds rounds(rule_);
        while (!rounds.should_stop()) {
            for (const auto& order : list_variant_orders(has_safe_variant)) {
                for (const Variant variant : order) {
                    const int call_count = variant == Variant::safe ? safe_call_count : plain_call_count;
                    const double seconds = workload.measure_seconds(variant == Variant::safe, call_count);
                    rounds.add_sample(variant, seconds / call_count, seconds);
                }
            }
        }
        if (contention_monitor.was_core_shared()) rounds.mark_cores_shared();
        return Samples{rounds};
    }

    // To ranks 1 to participant_count - 1.
    void send_command(int command, int participant_count) const {
        std::vector<MPI_Request> requests(participant_count, MPI_REQUEST_NULL);
        for (int rank = 1; rank < participant_count; ++rank)
            PMPI_Isend(&command, 1, MPI_INT, rank, 0, command_comm_, &requests[rank]);
        PMPI_Waitall(participant_count, requests.data(), MPI_STATUSES_IGNORE);
    }

    // Polls with exponential backoff, whose limit keeps all workers together to a few thousand wakeups per second.
    int wait_for_command() const {
        using std::chrono::microseconds;
        const microseconds max_delay{400 * std::min(rank_count_, 1000)};
        int command = stop_command;
        MPI_Request request = MPI_REQUEST_NULL;
        PMPI_Irecv(&command, 1, MPI_INT, 0, 0, command_comm_, &request);
        int is_complete = 0;
        for (microseconds delay{500}; is_complete == 0; delay = std::min(2 * delay, max_delay)) {
            std::this_thread::sleep_for(delay);
            PMPI_Test(&request, &is_complete, MPI_STATUS_IGNORE);
        }
        return command;
    }

    std::span<const Benchmark> benchmarks_;
    StoppingRule rule_;
    int rank_count_;
    MPI_Comm command_comm_ = MPI_COMM_NULL;
    bool has_layer_ = false;
};

}  // namespace

std::unique_ptr<Coordinator> make_group_coordinator(std::span<const Benchmark> benchmarks, const Options& options,
                                                    const LaunchInfo& launch) {
    set_yield_when_idle(launch.oversubscribed);
    return std::make_unique<GroupCoordinator>(benchmarks, options.sampling, launch.rank_count);
}

}  // namespace mpisafe::bench
