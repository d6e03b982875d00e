#include "harness/bench/plan.hpp"

#include <algorithm>

namespace mpisafe {

std::vector<std::string> Sweep::get_ids() const {
    std::vector<std::string> ids(benchmarks.size());
    std::ranges::transform(benchmarks, ids.begin(), &BenchmarkInfo::id);
    return ids;
}

Benchmarks select_by_tag(Benchmarks benchmarks, const char* tag) {
    std::erase_if(benchmarks, [&](const BenchmarkInfo& benchmark) { return !benchmark.tags.contains(tag); });
    return benchmarks;
}

std::vector<Sweep> split_by_program(const Sweep& mixed, int group_ranks) {
    using enum BenchmarkProgram;
    std::vector<Sweep> sweeps;
    for (const BenchmarkProgram program : {messages, startup, typed, groups}) {
        Sweep sweep = mixed;
        std::erase_if(sweep.benchmarks, [&](const BenchmarkInfo& benchmark) { return benchmark.program != program; });
        if (program == groups) {
            sweep.ranks = group_ranks;
            sweep.transport = Transport::native;
        }
        if (!sweep.benchmarks.empty()) sweeps.push_back(std::move(sweep));
    }
    return sweeps;
}

std::vector<Sweep> plan_sweeps(Benchmarks benchmarks, bool quick, int core_count, int group_ranks) {
    namespace tags = bench::tags;
    if (quick) benchmarks = select_by_tag(std::move(benchmarks), tags::quick);
    std::vector<Sweep> sweeps;
    const auto add = [&](Transport transport, int ranks, Benchmarks selected) {
        for (Sweep& sweep : split_by_program({transport, ranks, std::move(selected)}, group_ranks))
            sweeps.push_back(std::move(sweep));
    };
    add(Transport::native, 2, benchmarks);
    add(Transport::tcp, 2, select_by_tag(benchmarks, quick ? tags::quick_tcp : tags::tcp));
    for (const int ranks : {4, 8, 16}) {
        // At most one small oversubscribed sweep: if waiting ranks never yield, each call takes a time slice.
        const bool oversubscribed = ranks > core_count;
        if (oversubscribed && ranks > 4) break;
        add(Transport::native, ranks,
            select_by_tag(benchmarks, quick || oversubscribed ? tags::quick_many_ranks : tags::many_ranks));
    }
    // The layer's message and start-up benchmarks come first, then the typed API's, then the slow group launch.
    std::ranges::stable_sort(
        sweeps, {}, [](const Sweep& sweep) { return std::max(sweep.get_program(), BenchmarkProgram::startup); });
    return sweeps;
}

}  // namespace mpisafe
