// group/comm-... and group/intercomm-create: comparing, or creating and freeing, communicators.
#include <algorithm>

#include "bench/core/time_calls.hpp"
#include "bench/groups/group_calls.hpp"

namespace mpisafe::bench {
namespace {

enum class CommCall { compare, create, create_group, split, intercomm_create };

// The first `member_count` world ranks construct and destroy it together. Its setup goes through the layer, as a
// program's communicators do.
class CommunicatorWorkload final : public GroupWorkload {
public:
    CommunicatorWorkload(CommCall call, Shape shape, int member_count) : call_(call) {
        const Operands operands(shape, member_count);
        int rank = 0;
        PMPI_Group_rank(get_world_group(), &rank);
        const bool is_second_remote =
            call == CommCall::intercomm_create && std::ranges::count(operands.second, rank) == 0;
        const std::vector<int>& local_ranks = is_second_remote ? operands.first : operands.second;
        remote_leader_ = (is_second_remote ? operands.second : operands.first).front();
        new_rank_ = static_cast<int>(std::ranges::find(local_ranks, rank) - local_ranks.begin());
        expected_relation_ = operands.first == operands.second ? MPI_CONGRUENT : MPI_SIMILAR;

        const GroupCalls mpi{true};
        const auto create_communicator = [&](const std::vector<int>& world_ranks) {
            MPI_Group group = mpi.create_subgroup(get_world_group(), world_ranks);
            MPI_Comm newcomm = MPI_COMM_NULL;
            mpi.comm_create_group(MPI_COMM_WORLD, group, 0, &newcomm);
            mpi.free(&group);
            return newcomm;
        };
        group_ = mpi.create_subgroup(get_world_group(), local_ranks);
        parent_ = create_communicator(call == CommCall::compare ? operands.first : make_rank_sequence(member_count));
        if (call == CommCall::compare || call == CommCall::intercomm_create)
            local_comm_ = create_communicator(local_ranks);
    }

    ~CommunicatorWorkload() override {
        MPI_Group_free(&group_);
        MPI_Comm_free(&parent_);
        if (local_comm_ != MPI_COMM_NULL) MPI_Comm_free(&local_comm_);
    }

    double measure_seconds(bool wrapped, int call_count) override {
        const GroupCalls mpi{wrapped};
        if (call_ == CommCall::compare) return time_calls(call_count, [&](int) { compare_communicators(mpi); });
        PMPI_Barrier(parent_);
        double seconds = time_calls(call_count, [&](int) { create_and_free(mpi); });
        PMPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, parent_);
        return seconds;
    }

    bool validate_result() override {
        const GroupCalls mpi{true};
        if (call_ == CommCall::compare) return compare_communicators(mpi) == expected_relation_;
        int is_correct = create_and_free(mpi) == new_rank_ ? 1 : 0;
        PMPI_Allreduce(MPI_IN_PLACE, &is_correct, 1, MPI_INT, MPI_MIN, parent_);
        return is_correct == 1;
    }

private:
    int compare_communicators(const GroupCalls& mpi) const {
        int relation = MPI_UNEQUAL;
        mpi.comm_compare(parent_, local_comm_, &relation);
        return relation;
    }

    // Returns the caller's rank in the new communicator.
    int create_and_free(const GroupCalls& mpi) const {
        MPI_Comm newcomm = MPI_COMM_NULL;
        if (call_ == CommCall::create) mpi.comm_create(parent_, group_, &newcomm);
        if (call_ == CommCall::create_group) mpi.comm_create_group(parent_, group_, 0, &newcomm);
        if (call_ == CommCall::split) mpi.comm_split(parent_, 0, new_rank_, &newcomm);
        if (call_ == CommCall::intercomm_create)
            mpi.intercomm_create(local_comm_, 0, parent_, remote_leader_, 0, &newcomm);
        int rank = MPI_UNDEFINED;
        PMPI_Comm_rank(newcomm, &rank);
        mpi.comm_free(&newcomm);
        return rank;
    }

    CommCall call_;
    int remote_leader_ = 0;
    int new_rank_ = 0;
    int expected_relation_ = MPI_UNEQUAL;
    MPI_Group group_ = MPI_GROUP_NULL;
    MPI_Comm parent_ = MPI_COMM_NULL;
    MPI_Comm local_comm_ = MPI_COMM_NULL;
};

std::vector<BenchmarkDescriptor> describe_communicator_calls() {
    using enum Shape;
    std::vector<BenchmarkDescriptor> descriptors;
    // The last of `shapes` is part of a quick run.
    const auto add = [&](const char* name, CommCall call, const std::vector<Shape>& shapes) {
        const bool is_collective = call != CommCall::compare;
        const auto scope = is_collective ? GroupFactory::Scope::collective : GroupFactory::Scope::collective_setup;
        for (const Shape shape : shapes) {
            const auto create = [=](int size) { return std::make_unique<CommunicatorWorkload>(call, shape, size); };
            descriptors.push_back(describe_group_series(name, shape, {create, scope}, false));
        }
        descriptors.back().tags = {{tags::quick, is_collective ? Sizes{4, 8, 16} : Sizes{}}};
    };
    add("comm-compare", CommCall::compare, {identical, reversed, shuffled});
    add("comm-create", CommCall::create, {identical, shuffled});
    add("comm-create-group", CommCall::create_group, {identical, shuffled});
    add("comm-split", CommCall::split, {identical, shuffled});
    add("intercomm-create", CommCall::intercomm_create, {disjoint});
    return descriptors;
}

const bool communicator_calls_registered = register_benchmarks(20, describe_communicator_calls());

}  // namespace
}  // namespace mpisafe::bench
