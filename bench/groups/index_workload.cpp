// group/index-...: the layer's group index without MPI, on more members than a machine can start ranks.
#include <algorithm>

#include "bench/core/time_calls.hpp"
#include "bench/groups/group_workload.hpp"
#include "safety/core/groups/group_index.hpp"

namespace mpisafe::bench {
namespace {

enum class IndexCall { build, translate, compare, set_union };

// Both groups have the same processes, in different orders.
class IndexWorkload final : public GroupWorkload {
public:
    IndexWorkload(IndexCall call, const Operands& operands)
        : call_(call),
          first_(operands.first),
          second_(operands.second),
          ranks_(make_rank_sequence(operands.first.size())),
          translated_(ranks_.size()),
          is_correct_(first_.make_searchable() && second_.make_searchable()) {}

    double measure_seconds(bool /*wrapped*/, int call_count) override {
        return time_calls(call_count, [&](int) { is_correct_ = run_call() && is_correct_; });
    }

    bool validate_result() override {
        return run_call() && is_correct_ &&
               (call_ != IndexCall::translate || select_processes(second_, translated_) == first_.processes());
    }

    [[nodiscard]] bool uses_mpi() const override { return false; }

private:
    bool run_call() {
        if (call_ == IndexCall::build) return GroupIndex(first_.processes()).make_searchable();
        if (call_ == IndexCall::compare) return compare_groups(first_, second_) == Relation::similar;
        if (call_ == IndexCall::set_union) return unite_processes(first_, second_).size() == ranks_.size();
        return translate(first_, ranks_, second_, translated_.data(), {.undefined = -2, .null = -1});
    }

    IndexCall call_;
    GroupIndex first_;
    GroupIndex second_;
    std::vector<int> ranks_;
    std::vector<int> translated_;
    bool is_correct_;
};

std::vector<BenchmarkDescriptor> describe_index_calls() {
    std::vector<BenchmarkDescriptor> descriptors;
    const auto add = [&](const char* name, IndexCall call) {
        for (const Shape shape : {Shape::shuffled, Shape::sparse}) {
            const auto create = [=](int size) { return std::make_unique<IndexWorkload>(call, Operands(shape, size)); };
            descriptors.push_back(describe_group_series(name, shape, {create}, shape == Shape::shuffled));
            descriptors.back().family = "group-index";
            descriptors.back().sizes = make_geometric_sizes(min_group_members, 1 << 20, 4);
        }
    };
    add("index-build", IndexCall::build);
    add("index-translate", IndexCall::translate);
    add("index-compare", IndexCall::compare);
    add("index-union", IndexCall::set_union);
    return descriptors;
}

const bool index_calls_registered = register_benchmarks(30, describe_index_calls());

}  // namespace
}  // namespace mpisafe::bench
