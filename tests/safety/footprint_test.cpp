// Tests Footprint and BufferIndex against a reference model that counts every byte.
#include <gtest/gtest.h>

#include <deque>
#include <map>
#include <random>

#include "safety/core/buffers/buffer_index.hpp"

namespace mpisafe {
namespace {

struct Sample {
    Footprint footprint;
    std::map<std::int64_t, int> bytes;

    void add_bytes(const Sample& other, std::int64_t offset) {
        for (const auto& [byte, count] : other.bytes) bytes[byte + offset] += count;
    }
    bool overlaps(const Sample& other) const {
        return std::ranges::any_of(bytes, [&](const auto& entry) { return other.bytes.contains(entry.first); });
    }
};

class SampleGenerator {
public:
    int get_random_int(int low, int high) { return std::uniform_int_distribution(low, high)(random_); }

    Sample make(int depth, int max_offset) {
        const Sample unmoved = make_at_zero(depth);
        const int offset = get_random_int(-max_offset, max_offset);
        Sample sample{unmoved.footprint.moved(offset), {}};
        sample.add_bytes(unmoved, offset);
        return sample;
    }

private:
    Sample make_at_zero(int depth) {
        Sample sample;
        if (depth == 0) {
            sample.footprint = Footprint(Range{0, get_random_int(0, 4)});
            for (int byte = 0; byte < sample.footprint.bounds().end; ++byte) sample.bytes[byte] = 1;
        } else if (get_random_int(0, 3) == 0) {
            Footprint::Builder builder;
            for (int count = get_random_int(1, 3); count > 0; --count) {
                const Sample part = make(get_random_int(0, depth - 1), 30);
                builder.add(part.footprint);
                sample.add_bytes(part, 0);
            }
            sample.footprint = std::move(builder).finish();
        } else {
            const Sample item = make(depth - 1, 3);
            constexpr std::array strides{0, 2, 3, 4, 8, 12, 12, 24, 24, 48, 50, -12, -24};
            const int count = get_random_int(1, 4);
            const int stride = strides.at(get_random_int(0, strides.size() - 1));
            sample.footprint = item.footprint.repeated(count, stride);
            for (std::int64_t copy = 0; copy < count; ++copy) sample.add_bytes(item, copy * stride);
        }
        return sample;
    }

    std::mt19937 random_{7};
};

TEST(Footprint, OverlapsExactlyWhereBytesCoincide) {
    SampleGenerator generator;
    std::array<int, 2> result_counts{};
    for (int trial = 0; trial < 20'000; ++trial) {
        const Sample one = generator.make(generator.get_random_int(0, 3), 20);
        const Sample other = generator.make(generator.get_random_int(0, 3), 20);
        ASSERT_EQ(one.footprint.overlaps(other.footprint), one.overlaps(other)) << trial;
        ASSERT_EQ(one.footprint.overlaps_itself(),
                  std::ranges::any_of(one.bytes, [](auto entry) { return entry.second > 1; }))
            << trial;
        ++result_counts.at(one.overlaps(other) ? 1 : 0);
    }
    EXPECT_GT(std::ranges::min(result_counts), 2000);
}

TEST(Footprint, HugeCountsAreNotFlattenedAndOverflowIsOmitted) {
    const Footprint column = Footprint(Range{0, 8}).repeated(std::int64_t{1} << 40, 16);
    EXPECT_FALSE(column.overlaps(column.moved(8)));
    EXPECT_TRUE(column.overlaps(column.moved((std::int64_t{1} << 43) + 4)));
    EXPECT_FALSE(column.overlaps_itself());
    EXPECT_TRUE(column.repeated(std::int64_t{1} << 40, std::int64_t{1} << 44).empty());
}

TEST(BufferIndex, FindsAnOwnerExactlyIfThereIsOne) {
    SampleGenerator generator;
    std::deque<std::pair<Sample, BufferIndex::Entry>> entries;
    BufferIndex buffer_index;
    for (int trial = 0; trial < 10'000; ++trial) {
        Sample sample = generator.make(generator.get_random_int(0, 2), 600);
        const bool owned =
            std::ranges::any_of(entries, [&](const auto& entry) { return entry.first.overlaps(sample); });
        ASSERT_EQ(buffer_index.find(sample.footprint) != nullptr, owned) << trial;
        if (owned) continue;
        auto& [kept, index_entry] = entries.emplace_back(std::move(sample), BufferIndex::Entry{});
        index_entry.footprint = kept.footprint;
        buffer_index.insert(index_entry);
        if (entries.size() < 40) continue;
        buffer_index.release(entries.front().second);
        entries.pop_front();
    }
}

// A search stops after a few hundred candidates, so it succeeds only if the index narrows the range.
TEST(BufferIndex, DistinguishesHundredThousandColumns) {
    constexpr std::int64_t count = 100'000;
    const Footprint column = Footprint(Range{0, 8}).repeated(50, 16 * count);
    std::vector<BufferIndex::Entry> entries(count);
    BufferIndex buffer_index;
    for (std::int64_t index = 0; index < count; ++index) {
        entries[index].footprint = column.moved(16 * index);
        ASSERT_EQ(buffer_index.find(entries[index].footprint), nullptr);
        buffer_index.insert(entries[index]);
    }
    for (std::int64_t index = 0; index < count; index += 997) {
        EXPECT_EQ(buffer_index.find(column.moved(16 * index + 4)), &entries[index]);
        EXPECT_EQ(buffer_index.find(Footprint(Range{0, 2}).moved(16 * (index + 20 * count))), &entries[index]);
        EXPECT_EQ(buffer_index.find(column.moved(16 * index + 8)), nullptr);
    }
}

}  // namespace
}  // namespace mpisafe
