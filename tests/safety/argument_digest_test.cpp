// Tests combined argument digests against a comparison of every pair of ranks.
#include "safety/core/collectives/argument_digest.hpp"

#include <gtest/gtest.h>

#include <random>

#include "safety/core/collectives/rank_argument_report.hpp"

namespace mpisafe {
namespace {

const Signature integer = Signature::basic("int", Encoding::signed_integer, 4);
const Signature real = Signature::basic("float", Encoding::real, 4);

MismatchKind classify_pair(const Signature& sent, const Signature& received) {
    DataChecksum imbalance = DataChecksum::of(sent);
    imbalance.add(DataChecksum::of(received), -1);
    return classify_imbalance(imbalance);
}

TEST(ArgumentDigest, DifferentItemBoundariesCompareBySignature) {
    const Signature pair = Signature::record({integer, real}, false);
    const Signature two_pairs = Signature::record({integer, real, integer, real}, false);
    const Signature byte = Signature::basic("byte", Encoding::byte, 1);
    EXPECT_EQ(classify_pair(pair.times(6), two_pairs.times(3)), MismatchKind::none);
    EXPECT_EQ(classify_pair(pair.times(6), two_pairs.times(2)), MismatchKind::counts);
    EXPECT_EQ(classify_pair(pair, Signature::record({real, integer}, false)), MismatchKind::signature);
    EXPECT_EQ(classify_pair(integer, Signature::basic("int32", Encoding::signed_integer, 4)),
              MismatchKind::portability);
    EXPECT_EQ(classify_pair(pair, byte.times(8)), MismatchKind::portability);
    EXPECT_EQ(classify_pair(Signature::record({integer, real}, true), byte.times(8)), MismatchKind::signature);
    EXPECT_EQ(classify_pair(pair, Signature::basic("packed", Encoding::any, 1).times(8)), MismatchKind::none);
    EXPECT_EQ(classify_pair(integer.times(0), real.times(0)), MismatchKind::none);
}

TEST(ArgumentDigest, CombinedDigestMismatchesExactlyIfSomePairDiffers) {
    constexpr int ranks = 6;
    std::mt19937 random(1);
    int mismatch_count = 0;
    for (int trial = 0; trial < 2000; ++trial) {
        ArgumentDigest total;
        bool differs = false;
        for (int pair = 0; pair < ranks * ranks; ++pair) {
            const Signature sent = (random() % 2 == 0 ? integer : real).times(random() % 3);
            const Signature received = random() % 30 != 0 ? sent : integer.times(random() % 3);
            differs = differs || sent.digest() != received.digest();
            const std::uint64_t weight = get_sender_weight(pair / ranks) * get_receiver_weight(pair % ranks);
            total.flow.add(DataChecksum::of(sent), weight);
            total.flow.add(DataChecksum::of(received), -weight);
        }
        ASSERT_EQ(total.mismatch() != MismatchKind::none, differs);
        mismatch_count += differs ? 1 : 0;
    }
    EXPECT_NEAR(mismatch_count, 1000, 500);
}

TEST(RankArgumentReport, NamesRanksInBoundedRanges) {
    EXPECT_EQ(format_ranks({3}), "rank 3");
    EXPECT_EQ(format_ranks({0, 1, 2, 5, 7, 8}), "ranks 0-2, 5, 7-8");
    EXPECT_EQ(format_ranks({0, 2, 4, 6, 8, 10, 12, 14, 16, 18}), "ranks 0, 2, 4, 6, 8, 10, 12, 14, and 2 more");
}

}  // namespace
}  // namespace mpisafe
