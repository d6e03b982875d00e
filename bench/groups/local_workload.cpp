// group/translate to group/range-excl: the group calls that involve no communication. They run on rank 0.
#include <array>

#include "bench/core/time_calls.hpp"
#include "bench/groups/group_calls.hpp"

namespace mpisafe::bench {
namespace {

enum class GroupCall { translate, compare, intersection, set_union, difference, incl, excl, range_incl, range_excl };
constexpr std::array group_call_names{"translate", "compare", "intersection", "union",     "difference",
                                      "incl",      "excl",    "range-incl",   "range-excl"};

struct LocalConfig {
    GroupCall call{};
    Shape shape{};
    bool is_child = false;    // the second group is created from the first, not from the world group
    bool first_call = false;  // every call gets newly created groups
};

using GroupPair = std::array<MPI_Group, 2>;
using Triplet = std::array<int, 3>;

class LocalWorkload final : public GroupWorkload {
public:
    LocalWorkload(const LocalConfig& config, int member_count)
        : config_(config),
          member_count_(member_count),
          operands_(config.shape, member_count),
          all_ranks_(make_rank_sequence(operands_.first.size())),
          output_(all_ranks_.size()) {
        // The second group's members as ranks of the first. Used only with shapes where the first contains them all.
        std::vector<int> rank_in_first(member_count);
        for (const int rank : all_ranks_) rank_in_first[operands_.first[rank]] = rank;
        for (const int process : operands_.second) second_in_first_.push_back(rank_in_first[process]);
        select_half();
        for (const bool wrapped : {false, true}) reused_pairs_.at(wrapped ? 1 : 0) = create_pair(GroupCalls{wrapped});
    }

    ~LocalWorkload() override {
        for (const bool wrapped : {false, true}) free_pair(GroupCalls{wrapped}, reused_pairs_.at(wrapped ? 1 : 0));
    }

    double measure_seconds(bool wrapped, int call_count) override {
        const GroupCalls mpi{wrapped};
        std::vector<GroupPair> new_pairs(config_.first_call ? call_count : 0);
        for (GroupPair& pair : new_pairs) pair = create_pair(mpi);
        double seconds = 0;
        visit_call(mpi, [&](auto call) {
            const auto call_and_free = [&](GroupPair pair) {
                MPI_Group newgroup = call(pair.front(), pair.back());
                if (newgroup != MPI_GROUP_NULL) mpi.free(&newgroup);
            };
            const GroupPair reused_pair = reused_pairs_.at(wrapped ? 1 : 0);
            seconds = config_.first_call ? time_calls(call_count, [&](int index) { call_and_free(new_pairs[index]); })
                                         : time_calls(call_count, [&](int) { call_and_free(reused_pair); });
        });
        for (GroupPair& pair : new_pairs) free_pair(mpi, pair);
        return seconds;
    }

    bool validate_result() override { return compute_result(false) == compute_result(true); }

private:
    // The argument of the incl and excl forms: every second rank, the upper half in reverse, or a random half.
    void select_half() {
        selected_ranks_.assign(second_in_first_.begin(), second_in_first_.begin() + (member_count_ + 1) / 2);
        if (config_.shape == Shape::strided) triplets_ = {{0, selected_ranks_.back(), 2}};
        if (config_.shape == Shape::reversed) triplets_ = {{member_count_ - 1, selected_ranks_.back(), -1}};
        if (!triplets_.empty()) return;
        for (const int rank : selected_ranks_) triplets_.push_back({rank, rank, 1});
    }

    GroupPair create_pair(const GroupCalls& mpi) const {
        MPI_Group first = mpi.create_subgroup(get_world_group(), operands_.first);
        return {first, config_.is_child ? mpi.create_subgroup(first, second_in_first_)
                                        : mpi.create_subgroup(get_world_group(), operands_.second)};
    }

    static void free_pair(const GroupCalls& mpi, GroupPair& pair) {
        for (MPI_Group& group : pair) mpi.free(&group);
    }

    // Passes `visitor` the timed call, as a function of two groups that returns the new group or MPI_GROUP_NULL. The
    // switch stays outside the timed loop, where it would take as long as the fastest calls.
    template <class Visitor>
    void visit_call(const GroupCalls& mpi, Visitor visitor) {
        const auto count = [](const auto& list) { return static_cast<int>(list.size()); };
        const auto bind_set_operation = [](auto function) {
            return [=](MPI_Group first, MPI_Group second) {
                MPI_Group newgroup = MPI_GROUP_NULL;
                function(first, second, &newgroup);
                return newgroup;
            };
        };
        const auto bind_selection = [&](auto function, int n, auto* selection) {
            return bind_set_operation(
                [=](MPI_Group first, MPI_Group, MPI_Group* newgroup) { function(first, n, selection, newgroup); });
        };
        auto* ranges = reinterpret_cast<int(*)[3]>(triplets_.data());
        int* output = output_.data();
        switch (config_.call) {
            case GroupCall::translate:
                return visitor([&, translate = mpi.translate](MPI_Group first, MPI_Group second) {
                    translate(first, count(all_ranks_), all_ranks_.data(), second, output);
                    return MPI_GROUP_NULL;
                });
            case GroupCall::compare:
                return visitor([output, compare = mpi.compare](MPI_Group first, MPI_Group second) {
                    compare(first, second, output);
                    return MPI_GROUP_NULL;
                });
            case GroupCall::intersection:
                return visitor(bind_set_operation(mpi.intersection.function));
            case GroupCall::set_union:
                return visitor(bind_set_operation(mpi.set_union.function));
            case GroupCall::difference:
                return visitor(bind_set_operation(mpi.difference.function));
            case GroupCall::incl:
                return visitor(bind_selection(mpi.incl.function, count(selected_ranks_), selected_ranks_.data()));
            case GroupCall::excl:
                return visitor(bind_selection(mpi.excl.function, count(selected_ranks_), selected_ranks_.data()));
            case GroupCall::range_incl:
                return visitor(bind_selection(mpi.range_incl.function, count(triplets_), ranges));
            case GroupCall::range_excl:
                return visitor(bind_selection(mpi.range_excl.function, count(triplets_), ranges));
        }
    }

    // The call's output array, or the world ranks of the group that it creates.
    std::vector<int> compute_result(bool wrapped) {
        const GroupCalls mpi{wrapped};
        output_.assign(output_.size(), member_count_);
        const GroupPair pair = reused_pairs_.at(wrapped ? 1 : 0);
        MPI_Group newgroup = MPI_GROUP_NULL;
        visit_call(mpi, [&](auto call) { newgroup = call(pair.front(), pair.back()); });
        if (newgroup == MPI_GROUP_NULL) return output_;
        int size = 0;
        PMPI_Group_size(newgroup, &size);
        std::vector<int> world_ranks(size);
        if (size > 0)
            PMPI_Group_translate_ranks(newgroup, size, make_rank_sequence(size).data(), get_world_group(),
                                       world_ranks.data());
        mpi.free(&newgroup);
        return world_ranks;
    }

    LocalConfig config_;
    int member_count_;
    Operands operands_;
    std::vector<int> all_ranks_;
    std::vector<int> output_;
    std::vector<int> second_in_first_;
    std::vector<int> selected_ranks_;
    std::vector<Triplet> triplets_;
    std::array<GroupPair, 2> reused_pairs_{};  // created through PMPI_x, and through MPI_x
};

std::vector<BenchmarkDescriptor> describe_local_calls() {
    using enum GroupCall;
    using enum Shape;
    std::vector<BenchmarkDescriptor> descriptors;
    const auto add = [&](const std::vector<GroupCall>& calls, const std::vector<Shape>& shapes, LocalConfig config) {
        for (const GroupCall call : calls) {
            for (const Shape shape : shapes) {
                config.call = call;
                config.shape = shape;
                const auto create = [config](int size) { return std::make_unique<LocalWorkload>(config, size); };
                const bool is_quick = call < incl || shape == shuffled;
                descriptors.push_back(describe_group_series(group_call_names.at(static_cast<std::size_t>(call)), shape,
                                                            {.create = create, .first_call = config.first_call},
                                                            is_quick, config.is_child));
            }
        }
    };
    const std::vector binary_calls{translate, compare, intersection, set_union, difference};
    add(binary_calls, {identical, strided, reversed, shuffled, disjoint, half_overlapping}, {});
    add(binary_calls, {identical, strided, reversed, shuffled}, {.is_child = true});
    add(binary_calls, {identical, shuffled, disjoint}, {.first_call = true});
    add({incl, excl, range_incl, range_excl}, {strided, reversed, shuffled}, {});
    return descriptors;
}

const bool local_calls_registered = register_benchmarks(10, describe_local_calls());

}  // namespace
}  // namespace mpisafe::bench
