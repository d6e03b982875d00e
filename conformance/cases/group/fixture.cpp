#include "conformance/cases/group/fixture.hpp"

namespace mpisafe::conformance {
namespace {

using Triplets = std::vector<model::Triplet>;

int get_count(const auto& list) { return static_cast<int>(list.size()); }

// Libraries may reject a null pointer even if the count is 0.
const int* get_data(const model::RankList& list) {
    static const int dummy = 0;
    return list.empty() ? &dummy : list.data();
}

std::string format_call(const char* name, const ModelledGroup& group, const std::string& other) {
    return std::string(name) + " of " + format_ranks(group.members) + " and " + other;
}

}  // namespace

std::string format_ranks(const model::RankList& list) {
    std::string text;
    for (const int value : list) {
        text += text.empty() ? "" : " ";
        text += value == MPI_UNDEFINED ? "undefined" : value == MPI_PROC_NULL ? "null" : std::to_string(value);
    }
    return "(" + text + ")";
}

GroupFixture::GroupFixture(Run& run) : run_(run) {
    world_ = get_comm_group(run.comm(), model::make_rank_list(run.size()));
}

// A linear congruential generator, since the distributions of <random> differ between standard libraries.
int GroupFixture::random_below(int limit) {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return static_cast<int>((state_ >> 33) % limit);
}

model::RankList GroupFixture::shuffle(RankList list) {
    for (int i = 1; i < get_count(list); ++i) std::swap(list[i], list[random_below(i + 1)]);
    return list;
}

model::RankList GroupFixture::random_ranks(int size) {
    RankList ranks = shuffle(model::make_rank_list(size));
    ranks.resize(random_below(size + 1));
    return ranks;
}

Triplets GroupFixture::random_triplets(int size) {
    Triplets triplets;
    for (int attempt = 0; attempt < 4 && size > 0; ++attempt) {
        const int first = random_below(size);
        const int last = random_below(size);
        const model::Triplet triplet{first, last, (last < first ? -1 : 1) * (1 + random_below(3))};
        if (model::compute_intersection(model::expand_triplets({triplet}), model::expand_triplets(triplets)).empty()) {
            triplets.push_back(triplet);
        }
    }
    return triplets;
}

// Only the first difference is recorded: the rest may follow from it.
void GroupFixture::expect(const RankList& actual, const RankList& expected, const std::string& description) {
    if (actual == expected || has_mismatch_) return;
    has_mismatch_ = true;
    run_.expect(false, description + " is " + format_ranks(actual) + ", not " + format_ranks(expected));
}

void GroupFixture::verify(const Group& group, const std::string& origin) {
    int size = -1;
    int rank = -1;
    CALL(MPI_Group_size, group.handle(), &size);
    CALL(MPI_Group_rank, group.handle(), &rank);
    expect({size}, {group.size()}, "the size of " + origin);
    expect({rank}, {model::find_rank(group.members, run_.rank())}, "this process's rank in " + origin);
    if (size <= 0 || !world_.owned) return;
    RankList processes(size, -1);
    CALL(MPI_Group_translate_ranks, group.handle(), size, model::make_rank_list(size).data(), world_.handle(),
         processes.data());
    expect(processes, group.members, origin);
}

ModelledGroup GroupFixture::adopt(MPI_Group newgroup, const RankList& expected, const std::string& origin) {
    const auto release = [](MPI_Group* handle) {
        if (*handle != MPI_GROUP_EMPTY) CALL(MPI_Group_free, handle);
        delete handle;
    };
    Group group{{new MPI_Group(newgroup), release}, expected};
    verify(group, origin);
    return group;
}

ModelledGroup GroupFixture::get_comm_group(MPI_Comm comm, const RankList& expected) {
    MPI_Group newgroup = MPI_GROUP_EMPTY;
    CALL(MPI_Comm_group, comm, &newgroup);
    return adopt(newgroup, expected, "the communicator's group");
}

ModelledGroup GroupFixture::get_remote_group(MPI_Comm comm, const RankList& expected) {
    MPI_Group newgroup = MPI_GROUP_EMPTY;
    CALL(MPI_Comm_remote_group, comm, &newgroup);
    return adopt(newgroup, expected, "the remote group");
}

ModelledGroup GroupFixture::incl(const Group& group, const RankList& ranks) {
    MPI_Group newgroup = MPI_GROUP_EMPTY;
    CALL(MPI_Group_incl, group.handle(), get_count(ranks), get_data(ranks), &newgroup);
    return adopt(newgroup, model::include_ranks(group.members, ranks), format_call("incl", group, format_ranks(ranks)));
}

ModelledGroup GroupFixture::excl(const Group& group, const RankList& ranks) {
    MPI_Group newgroup = MPI_GROUP_EMPTY;
    CALL(MPI_Group_excl, group.handle(), get_count(ranks), get_data(ranks), &newgroup);
    return adopt(newgroup, model::exclude_ranks(group.members, ranks), format_call("excl", group, format_ranks(ranks)));
}

ModelledGroup GroupFixture::select_ranges(const char* name, RangeSelection select, const Group& group,
                                          const Triplets& triplets, const RankList& expected) {
    const auto ranges = std::make_unique<int[][3]>(triplets.size() + 1);
    std::string text;
    for (std::size_t i = 0; i < triplets.size(); ++i) {
        std::copy(triplets[i].begin(), triplets[i].end(), ranges[i]);
        text += format_ranks({triplets[i].begin(), triplets[i].end()});
    }
    MPI_Group newgroup = MPI_GROUP_EMPTY;
    event_log::begin_call(name);
    event_log::end_call(select(group.handle(), get_count(triplets), ranges.get(), &newgroup));
    return adopt(newgroup, expected, format_call(name, group, text));
}

ModelledGroup GroupFixture::range_incl(const Group& group, const Triplets& triplets) {
    return select_ranges("MPI_Group_range_incl", MPI_Group_range_incl, group, triplets,
                         model::include_ranks(group.members, model::expand_triplets(triplets)));
}

ModelledGroup GroupFixture::range_excl(const Group& group, const Triplets& triplets) {
    return select_ranges("MPI_Group_range_excl", MPI_Group_range_excl, group, triplets,
                         model::exclude_ranks(group.members, model::expand_triplets(triplets)));
}

ModelledGroup GroupFixture::unite(const Group& first, const Group& second) {
    MPI_Group newgroup = MPI_GROUP_EMPTY;
    CALL(MPI_Group_union, first.handle(), second.handle(), &newgroup);
    return adopt(newgroup, model::compute_union(first.members, second.members),
                 format_call("the union", first, format_ranks(second.members)));
}

ModelledGroup GroupFixture::intersect(const Group& first, const Group& second) {
    MPI_Group newgroup = MPI_GROUP_EMPTY;
    CALL(MPI_Group_intersection, first.handle(), second.handle(), &newgroup);
    return adopt(newgroup, model::compute_intersection(first.members, second.members),
                 format_call("the intersection", first, format_ranks(second.members)));
}

ModelledGroup GroupFixture::subtract(const Group& first, const Group& second) {
    MPI_Group newgroup = MPI_GROUP_EMPTY;
    CALL(MPI_Group_difference, first.handle(), second.handle(), &newgroup);
    return adopt(newgroup, model::compute_difference(first.members, second.members),
                 format_call("the difference", first, format_ranks(second.members)));
}

void GroupFixture::translate(const Group& from, const RankList& ranks, const Group& to) {
    constexpr int untouched = -77;
    RankList actual(ranks.size() + 1, untouched);
    CALL(MPI_Group_translate_ranks, from.handle(), get_count(ranks), get_data(ranks), to.handle(), actual.data());
    expect({actual.back()}, {untouched}, "the element after the translated ranks");
    actual.pop_back();
    expect(actual, model::translate_ranks(from.members, ranks, to.members),
           "the translation of " + format_ranks(ranks) + " from " + format_ranks(from.members) + " to " +
               format_ranks(to.members));
}

void GroupFixture::compare(const Group& first, const Group& second) {
    int actual = -1;
    CALL(MPI_Group_compare, first.handle(), second.handle(), &actual);
    expect({actual}, {model::compare_groups(first.members, second.members)},
           format_call("the comparison", first, format_ranks(second.members)));
}

}  // namespace mpisafe::conformance
