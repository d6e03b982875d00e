// Tests signature trees against flat lists of basic types, and the parsing of settings.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <map>
#include <random>

#include "safety/core/config/settings.hpp"
#include "safety/core/signature/type_match.hpp"

namespace mpisafe {
namespace {

using Flat = std::vector<std::size_t>;

// Only the last two share a representation.
const std::vector<Signature> basics{
    Signature::basic("int", Encoding::signed_integer, 4), Signature::basic("float", Encoding::real, 4),
    Signature::basic("short", Encoding::signed_integer, 2), Signature::basic("long", Encoding::signed_integer, 8),
    Signature::basic("int64", Encoding::signed_integer, 8)};

class RandomSignature : public testing::Test {
protected:
    std::size_t get_random_index(std::size_t limit) { return random_() % limit; }

    Signature make_random_tree(int depth, Flat& flat) {
        if (depth == 0) return basics[flat.emplace_back(get_random_index(basics.size()))];
        std::vector<Signature> members;
        for (std::size_t remaining = 1 + get_random_index(3); remaining > 0; --remaining) {
            Flat part;
            const std::size_t count = members.empty() ? 1 + get_random_index(3) : get_random_index(3);
            members.push_back(make_random_tree(get_random_index(4) == 0 ? 0 : depth - 1, part).times(count));
            for (std::size_t i = 0; i < count; ++i) flat.insert(flat.end(), part.begin(), part.end());
        }
        return Signature::record(members, false);
    }

private:
    std::mt19937 random_{1};
};

Signature make_flat_signature(const Flat& flat) {
    std::vector<Signature> members;
    members.reserve(flat.size());
    for (const std::size_t type : flat) members.push_back(basics[type]);
    return Signature::record(members, false);
}

TEST_F(RandomSignature, PrefixDigestsEqualFlatList) {
    for (int trial = 0; trial < 300; ++trial) {
        Flat flat;
        const Signature signature = make_random_tree(3, flat);
        EXPECT_EQ(signature.digest(), make_flat_signature(flat).digest());
        Digest expected;
        for (std::size_t i = 0; i < 2 * flat.size(); ++i) {
            ASSERT_EQ(signature.unit->prefix(&Digest::elements, i), expected);
            ASSERT_EQ(signature.unit->prefix(&Digest::bytes, expected.bytes), expected);
            ASSERT_FALSE(signature.unit->prefix(&Digest::bytes, expected.bytes + 1));
            expected = expected.then(basics[flat[i % flat.size()]].digest());
        }
    }
}

TEST_F(RandomSignature, MatchAndFirstDifferenceEqualFlatList) {
    TypeMatchCache cache;
    for (int trial = 0; trial < 3000; ++trial) {
        Flat flat;
        const Signature sent = make_random_tree(3, flat);
        const std::size_t index = get_random_index(flat.size());
        const std::size_t before = flat[index];
        const std::size_t after = flat[index] = get_random_index(basics.size());
        flat.push_back(get_random_index(basics.size()));
        const Signature receive_signature = make_flat_signature(flat);
        const TypeMatch expected = before == after                ? TypeMatch::exact
                                   : std::min(before, after) == 3 ? TypeMatch::same_representation
                                                                  : TypeMatch::mismatch;
        ASSERT_EQ(cache(*sent.unit, *receive_signature.unit, sent.bytes()), expected) << sent.text();
        ASSERT_EQ(
            match_types(*SignatureNode::from_description(sent.unit->describe()), *receive_signature.unit, sent.bytes()),
            expected);
        if (expected == TypeMatch::exact) continue;
        const std::string text = format_first_difference(expected, sent, *receive_signature.unit);
        ASSERT_EQ(text.substr(0, text.find(',')), "first difference at element " + std::to_string(index));
    }
}

TEST_F(RandomSignature, DescriptionsAreBoundedAndKeepTheDigest) {
    for (int trial = 0; trial < 100; ++trial) {
        Flat flat;
        const Signature signature = make_random_tree(7, flat);
        const std::string description = signature.unit->describe();
        EXPECT_LT(description.size(), 8192);
        EXPECT_LT(signature.text().size(), 400);
        EXPECT_EQ(SignatureNode::from_description(description)->digest(), signature.unit->digest());
    }
}

// From eleven levels on, these two collide under any polynomial hash modulo 2^64 with an odd base.
TEST(Signature, ThueMorseTypesDiffer) {
    Signature a = basics[0];
    Signature b = basics[1];
    for (int level = 1; level <= 40; ++level) {
        std::tie(a, b) = std::pair(Signature::record({a, b}, false), Signature::record({b, a}, false));
        EXPECT_EQ(match_types(*a.unit, *b.unit, a.bytes()), TypeMatch::mismatch) << level;
    }
}

TEST(Signature, DifferenceIsFoundAfter2To40Elements) {
    const Signature sent = Signature::record({basics[0].times(std::uint64_t{1} << 40), basics[1]}, false);
    EXPECT_EQ(match_types(*sent.unit, *basics[0].unit, sent.bytes() - 4), TypeMatch::exact);
    EXPECT_EQ(match_types(*sent.unit, *basics[0].unit, sent.bytes()), TypeMatch::mismatch);
    EXPECT_EQ(format_first_difference(TypeMatch::mismatch, sent, *basics[0].unit),
              "first difference at element 1099511627776");
}

TEST(Settings, BooleanVariableIsParsedOrRejected) {
    setenv("MPISAFE_STRICT", "On", 1);
    EXPECT_TRUE(Settings::from_environment().strict);
    setenv("MPISAFE_STRICT", "2", 1);
    EXPECT_THROW(Settings::from_environment(), std::invalid_argument);
    setenv("MPISAFE_STRICT", "", 1);
    EXPECT_FALSE(Settings::from_environment().strict);
}

}  // namespace
}  // namespace mpisafe
