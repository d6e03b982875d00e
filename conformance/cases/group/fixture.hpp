// Performs each group operation in both the library and the reference model, and records the first difference.
#pragma once

#include <cstdint>

#include "conformance/cases/group/model.hpp"
#include "conformance/runner/run.hpp"

namespace mpisafe::conformance {

// Copies share the handle, and the last one frees it.
struct ModelledGroup {
    std::shared_ptr<MPI_Group> owned;
    model::RankList members;

    MPI_Group handle() const { return *owned; }
    int size() const { return static_cast<int>(members.size()); }
};

class GroupFixture {
public:
    using Group = ModelledGroup;
    using RankList = model::RankList;

    // The seed is the same on every rank and with every library.
    explicit GroupFixture(Run& run);

    Run& run() const { return run_; }
    const Group& world() const { return world_; }

    int random_below(int limit);
    RankList shuffle(RankList list);
    // Distinct ranks of a group of this size, in any order and number.
    RankList random_ranks(int size);
    // Triplets that name distinct ranks, with strides of either sign and `last` not always reached.
    std::vector<model::Triplet> random_triplets(int size);

    Group include_processes(const RankList& processes) { return incl(world_, processes); }
    Group random_group() { return include_processes(random_ranks(world_.size())); }
    Group get_comm_group(MPI_Comm comm, const RankList& expected);
    Group get_remote_group(MPI_Comm comm, const RankList& expected);

    Group incl(const Group& group, const RankList& ranks);
    Group excl(const Group& group, const RankList& ranks);
    Group range_incl(const Group& group, const std::vector<model::Triplet>& triplets);
    Group range_excl(const Group& group, const std::vector<model::Triplet>& triplets);
    Group unite(const Group& first, const Group& second);
    Group intersect(const Group& first, const Group& second);
    Group subtract(const Group& first, const Group& second);

    void translate(const Group& from, const RankList& ranks, const Group& to);
    void compare(const Group& first, const Group& second);

    // Checks size, own rank and members, in order.
    void verify(const Group& group, const std::string& origin);
    void expect(const RankList& actual, const RankList& expected, const std::string& description);

private:
    Group adopt(MPI_Group newgroup, const RankList& expected, const std::string& origin);
    using RangeSelection = int (*)(MPI_Group, int, int[][3], MPI_Group*);
    Group select_ranges(const char* name, RangeSelection select, const Group& group,
                        const std::vector<model::Triplet>& triplets, const RankList& expected);

    Run& run_;
    std::uint64_t state_ = 1;
    bool has_mismatch_ = false;
    Group world_;
};

std::string format_ranks(const model::RankList& list);

}  // namespace mpisafe::conformance
