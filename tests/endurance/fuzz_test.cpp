// The quick, seeded form of fuzz.sh.
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <random>

#include "tests/endurance/fuzz_target.hpp"

namespace mpisafe::fuzz {
namespace {

std::string damaged(std::string text, std::mt19937_64& random) {
    for (int changes = 1 + static_cast<int>(random() % 3); changes > 0 && !text.empty(); --changes) {
        const std::size_t place = random() % text.size();
        const std::size_t length = std::min<std::size_t>(1 + random() % 8, text.size() - place);
        const auto kind = random() % 8;
        if (kind < 3) text[place] = static_cast<char>(text[place] ^ 1 << random() % 8);
        if (kind == 3) text.replace(place, length, length, '\0');
        if (kind == 4) text.replace(place, length, length, '\xff');
        if (kind == 5) text.erase(place, length);
        if (kind == 6) text.insert(random() % text.size(), text.substr(place, 4 * length));
        if (kind == 7) text.resize(place);
    }
    return text;
}

TEST(Readers, SurviveDamagedInputInLittleMemory) {
    constexpr int trials = 600;
    for (const auto& [name, target] : targets()) {
        SCOPED_TRACE(name);
        const std::vector<std::string> examples = target.examples();
        for (const std::string& example : examples) EXPECT_TRUE(target.read(example));
        std::mt19937_64 random(1);
        int accepted = 0;
        for (int trial = 0; trial < trials; ++trial)
            accepted += target.read(damaged(examples[trial % examples.size()], random)) ? 1 : 0;
        EXPECT_GT(accepted, 0);
        EXPECT_LT(accepted, trials);
    }
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    EXPECT_LT(usage.ru_maxrss, 500'000) << "KiB";
}

}  // namespace
}  // namespace mpisafe::fuzz
