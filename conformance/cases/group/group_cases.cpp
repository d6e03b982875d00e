// Every group operation against the model, on seeded random groups.
#include <algorithm>

#include "conformance/cases/group/fixture.hpp"

namespace mpisafe::conformance {
namespace {

using Group = ModelledGroup;
using RankList = model::RankList;
using Pair = std::pair<Group, Group>;
using Step = std::function<void(GroupFixture&)>;

constexpr const char* accessors_section = "7.3.1";
constexpr const char* constructors_section = "7.3.2";
constexpr int default_rank_count = 5;
constexpr int large_rank_count = 20;  // enough for a library or tool to change its algorithm

Case make_repeated_case(const std::string& id, const std::string& purpose, const std::string& section, int repeat_count,
                        Step step) {
    return {.id = "group/" + id,
            .purpose = purpose,
            .section = section,
            .ranks = default_rank_count,
            .body = [repeat_count, step = std::move(step)](Run& run) {
                GroupFixture fixture(run);
                for (int i = 0; i < repeat_count; ++i) step(fixture);
            }};
}

void add_quick(Catalog& catalog, Case entry) {
    entry.quick = true;
    catalog.add_legal(std::move(entry));
}

Pair make_modified_pair(GroupFixture& fixture, void (*change)(GroupFixture&, RankList&)) {
    const Group first = fixture.random_group();
    RankList processes = first.members;
    change(fixture, processes);
    return {first, fixture.include_processes(processes)};
}

struct Shape {
    const char* name;
    const char* description;
    Pair (*make)(GroupFixture&);
};

const std::array<Shape, 9> shapes{{
    {"random", "two unrelated groups",
     [](GroupFixture& fixture) {
         return Pair{fixture.random_group(), fixture.random_group()};
     }},
    {"same-handle", "a group and itself",
     [](GroupFixture& fixture) {
         const Group group = fixture.random_group();
         return Pair{group, group};
     }},
    {"identical", "two equal groups",
     [](GroupFixture& fixture) { return make_modified_pair(fixture, [](GroupFixture&, RankList&) {}); }},
    {"reversed", "a group and its reverse",
     [](GroupFixture& fixture) {
         return make_modified_pair(fixture, [](GroupFixture&, RankList& list) { std::ranges::reverse(list); });
     }},
    {"shuffled", "the same members in two orders",
     [](GroupFixture& fixture) {
         return make_modified_pair(fixture, [](GroupFixture& t, RankList& list) { list = t.shuffle(list); });
     }},
    {"disjoint", "groups with no common member",
     [](GroupFixture& fixture) {
         return make_modified_pair(fixture, [](GroupFixture& t, RankList& list) {
             list = t.shuffle(model::compute_difference(t.world().members, list));
         });
     }},
    {"child", "a group and one made from it",
     [](GroupFixture& fixture) {
         const Group parent = fixture.random_group();
         return Pair{parent, fixture.incl(parent, fixture.random_ranks(parent.size()))};
     }},
    {"world", "a group and the world's",
     [](GroupFixture& fixture) {
         return Pair{fixture.random_group(), fixture.world()};
     }},
    {"empty", "a group and the empty one",
     [](GroupFixture& fixture) {
         return make_modified_pair(fixture, [](GroupFixture&, RankList& list) { list.clear(); });
     }},
}};

struct PairOperation {
    const char* name;
    const char* purpose_prefix;
    const char* section;
    void (*apply)(GroupFixture&, const Group&, const Group&);
};

const std::array<PairOperation, 5> pair_operations{{
    {"translate", "Ranks are translated, or undefined, between", accessors_section,
     [](GroupFixture& fixture, const Group& from, const Group& to) {
         fixture.translate(from, fixture.random_ranks(from.size()), to);
     }},
    {"compare", "Comparison tells identical, similar and unequal apart, given", accessors_section,
     [](GroupFixture& fixture, const Group& first, const Group& second) { fixture.compare(first, second); }},
    {"union", "A union lists the first group and then the second's new members, given", constructors_section,
     [](GroupFixture& fixture, const Group& first, const Group& second) { fixture.unite(first, second); }},
    {"intersection", "An intersection keeps the first group's order, given", constructors_section,
     [](GroupFixture& fixture, const Group& first, const Group& second) { fixture.intersect(first, second); }},
    {"difference", "A difference keeps the first group's order, given", constructors_section,
     [](GroupFixture& fixture, const Group& first, const Group& second) { fixture.subtract(first, second); }},
}};

void add_pair_operations(Catalog& catalog) {
    for (const PairOperation& operation : pair_operations) {
        for (const Shape& shape : shapes) {
            Case entry = make_repeated_case(std::string(operation.name) + "/" + shape.name,
                                            std::string(operation.purpose_prefix) + " " + shape.description + ".",
                                            operation.section, 40, [&](GroupFixture& fixture) {
                                                const auto [first, second] = shape.make(fixture);
                                                operation.apply(fixture, first, second);
                                                operation.apply(fixture, second, first);
                                            });
            entry.quick = &shape == &shapes.front();
            catalog.add_legal(entry);
        }
    }
}

void add_special_translations(Catalog& catalog) {
    const auto make_nonempty_group = [](GroupFixture& fixture) {
        return fixture.unite(fixture.random_group(), fixture.include_processes({1}));
    };
    add_quick(catalog, make_repeated_case("translate/null", "MPI_PROC_NULL among other ranks is translated to itself.",
                                          accessors_section, 40, [=](GroupFixture& fixture) {
                                              const Group from = make_nonempty_group(fixture);
                                              RankList ranks = fixture.random_ranks(from.size());
                                              ranks.push_back(MPI_PROC_NULL);
                                              fixture.translate(from, fixture.shuffle(ranks),
                                                                make_nonempty_group(fixture));
                                          }));
    catalog.add_legal(
        make_repeated_case("translate/null-to-empty", "MPI_PROC_NULL is translated to itself in the empty group too.",
                           accessors_section, 1, [](GroupFixture& fixture) {
                               fixture.translate(fixture.world(), {0, MPI_PROC_NULL}, fixture.include_processes({}));
                           }));
    catalog.add_legal(make_repeated_case(
        "translate/null-from-empty", "MPI_PROC_NULL is translated to itself from the empty group too.",
        accessors_section, 1, [](GroupFixture& fixture) {
            fixture.translate(fixture.include_processes({}), {MPI_PROC_NULL}, fixture.world());
        }));
    catalog.add_legal(make_repeated_case("translate/repeats", "Ranks may repeat, and outnumber the group's members.",
                                         accessors_section, 40, [=](GroupFixture& fixture) {
                                             const Group from = make_nonempty_group(fixture);
                                             RankList ranks(3 * from.members.size());
                                             for (int& rank : ranks) rank = fixture.random_below(from.size());
                                             fixture.translate(from, ranks, fixture.random_group());
                                         }));
}

struct Selection {
    const char* name;
    const char* purpose;
    Group (*apply)(GroupFixture&, const Group&);
};

const std::array<Selection, 4> selections{{
    {"incl", "MPI_Group_incl lists the chosen ranks in the order given",
     [](GroupFixture& fixture, const Group& group) { return fixture.incl(group, fixture.random_ranks(group.size())); }},
    {"excl", "MPI_Group_excl keeps the other members in their order",
     [](GroupFixture& fixture, const Group& group) { return fixture.excl(group, fixture.random_ranks(group.size())); }},
    {"range-incl", "MPI_Group_range_incl follows triplets with strides of either sign",
     [](GroupFixture& fixture, const Group& group) {
         return fixture.range_incl(group, fixture.random_triplets(group.size()));
     }},
    {"range-excl", "MPI_Group_range_excl keeps what the triplets do not name",
     [](GroupFixture& fixture, const Group& group) {
         return fixture.range_excl(group, fixture.random_triplets(group.size()));
     }},
}};

void add_selections(Catalog& catalog) {
    for (const Selection& selection : selections) {
        const std::string name = selection.name;
        const std::string purpose = selection.purpose;
        add_quick(catalog,
                  make_repeated_case(name + "/world", purpose + ", in the world's group.", constructors_section, 100,
                                     [&](GroupFixture& fixture) { selection.apply(fixture, fixture.world()); }));
        catalog.add_legal(make_repeated_case(
            name + "/nested", purpose + ", in a subgroup of a subgroup.", constructors_section, 100,
            [&](GroupFixture& fixture) {
                const Group parent =
                    selection.apply(fixture, fixture.include_processes(fixture.shuffle(fixture.world().members)));
                if (parent.size() > 0) selection.apply(fixture, parent);
            }));
    }
}

// Results feed later operations and replace earlier groups, whose handles the library then reuses.
void run_random_sequence(GroupFixture& fixture) {
    std::array groups{fixture.random_group(), fixture.random_group(), fixture.random_group(), fixture.world()};
    for (int step = 0; step < 60; ++step) {
        const Group first = groups[fixture.random_below(4)];
        const Group second = groups[fixture.random_below(4)];
        fixture.translate(first, fixture.random_ranks(first.size()), second);
        fixture.compare(first, second);
        const int choice = fixture.random_below(7);
        groups[fixture.random_below(3)] = first.size() == 0 ? fixture.random_group()
                                          : choice == 4     ? fixture.unite(first, second)
                                          : choice == 5     ? fixture.intersect(first, second)
                                          : choice == 6     ? fixture.subtract(first, second)
                                                            : selections[choice].apply(fixture, first);
    }
}

void add_sequences(Catalog& catalog) {
    const std::string section = "7.3.2 and 7.3.3";
    add_quick(catalog,
              make_repeated_case("sequence/few-ranks", "Groups made from groups stay right while others are freed.",
                                 section, 10, run_random_sequence));
    Case large =
        make_repeated_case("sequence/many-ranks", "Large groups made from groups stay right while others are freed.",
                           section, 10, run_random_sequence);
    large.ranks = large_rank_count;
    catalog.add_legal(large);
    catalog.add_legal(
        make_repeated_case("free/handle", "Freeing nulls one handle, and leaves another to the same group valid.",
                           "7.3.3", 3, [](GroupFixture& fixture) {
                               MPI_Group second = MPI_GROUP_NULL;
                               CALL(MPI_Comm_group, fixture.run().comm(), &second);
                               CALL(MPI_Group_free, &second);
                               fixture.run().expect(second == MPI_GROUP_NULL, "the freed handle is not null");
                               fixture.verify(fixture.world(), "the world's group");
                           }));
}

// Creates the communicator of `members`, in that order.
struct CommConstructor {
    const char* name;
    const char* function;
    void (*make)(GroupFixture&, const RankList& members, MPI_Comm* newcomm);
};

const std::array<CommConstructor, 3> comm_constructors{{
    {"create", "MPI_Comm_create",
     [](GroupFixture& fixture, const RankList& members, MPI_Comm* newcomm) {
         CALL(MPI_Comm_create, fixture.run().comm(), fixture.include_processes(members).handle(), newcomm);
     }},
    {"create-group", "MPI_Comm_create_group",
     [](GroupFixture& fixture, const RankList& members, MPI_Comm* newcomm) {
         CALL(MPI_Comm_create_group, fixture.run().comm(), fixture.include_processes(members).handle(), 0, newcomm);
     }},
    {"split", "MPI_Comm_split",
     [](GroupFixture& fixture, const RankList& members, MPI_Comm* newcomm) {
         const int key = model::find_rank(members, fixture.run().rank());
         CALL(MPI_Comm_split, fixture.run().comm(), members.front(), key, newcomm);
     }},
}};

// A random partition of the world into the part that contains this rank and the rest.
struct Partition {
    explicit Partition(GroupFixture& fixture) {
        const RankList all = fixture.shuffle(fixture.world().members);
        const auto cut = all.begin() + 1 + fixture.random_below(fixture.run().size() - 1);
        local = {all.begin(), cut};
        remote = {cut, all.end()};
        if (model::find_rank(local, fixture.run().rank()) == MPI_UNDEFINED) local.swap(remote);
    }
    RankList local;
    RankList remote;
};

MPI_Comm split_into(GroupFixture& fixture, const RankList& members) {
    MPI_Comm newcomm = MPI_COMM_NULL;
    comm_constructors.back().make(fixture, members, &newcomm);
    return fixture.run().adopt_comm(newcomm);
}

void compare_communicators(GroupFixture& fixture) {
    const auto expect = [&](MPI_Comm remote, int expected, const std::string& which) {
        int actual = -1;
        CALL(MPI_Comm_compare, fixture.run().comm(), remote, &actual);
        fixture.expect({actual}, {expected}, "the comparison with " + which);
    };
    const RankList& world = fixture.world().members;
    expect(fixture.run().comm(), MPI_IDENT, "itself");
    expect(split_into(fixture, world), MPI_CONGRUENT, "an equal communicator");
    expect(split_into(fixture, {world.rbegin(), world.rend()}), MPI_SIMILAR, "its reverse");
    expect(split_into(fixture, Partition(fixture).local), MPI_UNEQUAL, "a part of it");
}

void check_intercomm_groups(GroupFixture& fixture) {
    const Partition partition(fixture);
    MPI_Comm inter = MPI_COMM_NULL;
    if (!CALL(MPI_Intercomm_create, split_into(fixture, partition.local), 0, fixture.run().comm(),
              partition.remote.front(), 0, &inter))
        return;
    fixture.run().adopt_comm(inter);
    fixture.unite(fixture.get_comm_group(inter, partition.local), fixture.get_remote_group(inter, partition.remote));
}

void add_communicators(Catalog& catalog) {
    for (const CommConstructor& constructor : comm_constructors) {
        catalog.add_legal(
            make_repeated_case(std::string("communicator/") + constructor.name,
                               std::string(constructor.function) +
                                   " gives a group in the order asked for, which outlives its communicator.",
                               "7.4.2", 2, [&](GroupFixture& fixture) {
                                   const Partition partition(fixture);
                                   MPI_Comm newcomm = MPI_COMM_NULL;
                                   constructor.make(fixture, partition.local, &newcomm);
                                   const Group group = fixture.get_comm_group(newcomm, partition.local);
                                   CALL(MPI_Comm_free, &newcomm);
                                   fixture.subtract(fixture.world(), group);
                               }));
    }
    add_quick(catalog,
              make_repeated_case("communicator/compare", "Communicators are identical, congruent, similar or unequal.",
                                 "7.4.1", 1, compare_communicators));
    catalog.add_legal(make_repeated_case("communicator/inter", "An intercommunicator's two groups keep their orders.",
                                         "7.6.1 and 7.6.2", 2, check_intercomm_groups));
}

const Registration registration([](Catalog& catalog) {
    add_pair_operations(catalog);
    add_special_translations(catalog);
    add_selections(catalog);
    add_sequences(catalog);
    add_communicators(catalog);
});

}  // namespace
}  // namespace mpisafe::conformance
