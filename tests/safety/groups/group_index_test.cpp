#include "safety/core/groups/group_index.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <climits>
#include <numeric>
#include <random>

namespace mpisafe {
namespace {

constexpr SpecialRanks special{.undefined = -32766, .null = -2};

GroupIndex searchable(std::vector<int> processes) {
    GroupIndex group(std::move(processes));
    EXPECT_TRUE(group.make_searchable());
    return group;
}

// A stride of 1 gives a direct index, and a large one a hashed index.
GroupIndex random_group(std::mt19937& random, int stride) {
    std::vector<int> processes(12);
    std::generate(processes.begin(), processes.end(), [&, next = 0]() mutable { return next++ * stride; });
    std::shuffle(processes.begin(), processes.end(), random);
    processes.resize(random() % 13);
    return searchable(processes);
}

int scan(const GroupIndex& group, int process) {
    const auto found = std::ranges::find(group.processes(), process);
    return found == group.processes().end() ? special.undefined : static_cast<int>(found - group.processes().begin());
}

TEST(GroupIndex, AgreesWithScanning) {
    std::mt19937 random(1);
    for (int round = 0; round < 6000; ++round) {
        const int stride = std::array{1, 1 << 16, INT_MAX / 11}[round % 3];
        const GroupIndex first = random_group(random, stride);
        const GroupIndex second = random_group(random, stride);
        std::vector<int> ranks{special.null};
        std::vector<int> expected{special.null};
        std::vector<int> shared;
        std::vector<int> own;
        for (int rank = 0; rank < first.size(); ++rank) {
            ranks.push_back(rank);
            expected.push_back(scan(second, first.processes()[rank]));
            (expected.back() == special.undefined ? own : shared).push_back(rank);
        }
        std::vector<int> united = first.processes();
        std::ranges::copy_if(second.processes(), std::back_inserter(united),
                             [&](int process) { return scan(first, process) == special.undefined; });

        std::vector<int> translated(ranks.size());
        ASSERT_TRUE(translate(first, ranks, second, translated.data(), special));
        ASSERT_EQ(translated, expected);
        ASSERT_EQ(find_common_ranks(first, second), shared);
        ASSERT_EQ(find_other_ranks(first, second), own);
        ASSERT_EQ(unite_processes(first, second), united);
        ASSERT_EQ(exclude_processes(first, own), select_processes(first, shared));
        const bool similar = first.size() == second.size() && own.empty();
        ASSERT_EQ(compare_groups(first, second), first.processes() == second.processes() ? Relation::identical
                                                 : similar                               ? Relation::similar
                                                                                         : Relation::unequal);
    }
}

TEST(GroupIndex, AnInvalidRankWritesNothing) {
    const GroupIndex group = searchable({4, 2, 7});
    for (const int invalid : {3, -1, special.undefined, INT_MAX, INT_MIN}) {
        std::array translated{9, 9};
        EXPECT_FALSE(translate(group, std::array{0, invalid}, group, translated.data(), special));
        EXPECT_EQ(translated, (std::array{9, 9}));
    }
}

TEST(GroupIndex, SketchesProveOnlyWhatIsTrue) {
    const GroupIndex repeating({1, 1});
    EXPECT_FALSE(repeating.make_searchable());
    EXPECT_FALSE(repeating.sketch().differs_from(searchable({1, 2}).sketch()));
    EXPECT_FALSE(GroupIndex({2, 1}).sketch().differs_from(searchable({1, 2}).sketch()));
    EXPECT_TRUE(GroupIndex({1}).sketch().differs_from(GroupIndex({1, 2}).sketch()));
    EXPECT_TRUE(searchable({1, 3}).sketch().differs_from(searchable({1, 2}).sketch()));

    std::vector<int> many(65'537);  // the sketch of its size is that of 1
    std::iota(many.begin(), many.end(), 0);
    EXPECT_TRUE(GroupIndex({0}).is_trivially_unequal(GroupIndex(many)));
}

TEST(GroupIndex, NoticesARepeatedProcess) {
    EXPECT_FALSE(GroupIndex({1, 2, 1}).make_searchable());
    EXPECT_FALSE(GroupIndex({1, 2'000'000, 1}).make_searchable());
}

TEST(GroupIndex, MemoryFollowsTheGroupAndNotTheWorld) {
    for (const int stride : {1, 8, 9, 2000}) {
        std::vector<int> processes(100'000);
        std::generate(processes.begin(), processes.end(), [&, next = 0]() mutable { return next++ * stride; });
        EXPECT_LE(searchable(processes).bytes(), 36 * processes.size());
    }
}

}  // namespace
}  // namespace mpisafe
