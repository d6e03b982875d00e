// Tests SignatureEncoder and SignatureDecoder against a queue of the messages sent.
#include <gtest/gtest.h>

#include <deque>
#include <map>
#include <random>

#include "safety/core/p2p/signature_decoder.hpp"
#include "safety/core/p2p/signature_encoder.hpp"

namespace mpisafe {
namespace {

// An encoder connected directly to a decoder.
class SignatureCodec : public testing::Test {
public:
    void write_update(const SignatureUpdate& update) {
        ++update_count;
        receiver.apply(update);
    }
    void describe(const std::string& text) { receiver.add_node(text); }

protected:
    SignatureCodec() {
        const Signature integer = Signature::basic("int", Encoding::signed_integer, 4);
        const Signature real = Signature::basic("float", Encoding::real, 4);
        for (std::size_t i = 1; i <= 3 * max_described_node_count; ++i)
            signatures.push_back(Signature::record({integer.times(i), real}, false));
    }

    std::size_t get_random_index(std::size_t limit) { return random_() % limit; }

    void send(MatchKey match_key, const Signature& signature, bool is_rejected = false) {
        if (!sender.extend(match_key, signature.unit->key(), signature.count, {}))
            sender.open(match_key, *signature.unit, signature.count, {}, *this);
        if (is_rejected) return write_update(sender.retract(match_key));
        in_flight.emplace_back(match_key, signature);
    }

    // Receives the oldest message that has the match key of in_flight[index].
    void receive(std::size_t index) {
        const MatchKey match_key = in_flight[index].first;
        const auto first = std::ranges::find(in_flight, match_key, &Message::first);
        const Signature sent = first->second;
        in_flight.erase(first);
        ASSERT_GE(receiver.longest(match_key.communicator, static_cast<int>(match_key.tag)), sent.bytes());
        ASSERT_FALSE(receiver.try_consume(match_key, sent.unit->key(), sent.bytes() + 1));
        if (get_random_index(2) == 0 && receiver.try_consume(match_key, sent.unit->key(), sent.bytes())) return;
        SignatureDecoder::Run* run = receiver.next(match_key);
        ASSERT_NE(run, nullptr);
        ASSERT_EQ(run->signature.digest(), sent.digest());
        receiver.take(*run);
    }

    void expect_exact_count() {
        for (const SignatureUpdate& end : sender.close_all()) write_update(end);
        EXPECT_EQ(
            receiver.count_unconsumed(1, std::nullopt).value() + receiver.count_unconsumed(2, std::nullopt).value(),
            in_flight.size());
    }

    using Message = std::pair<MatchKey, Signature>;
    std::vector<Signature> signatures;
    std::deque<Message> in_flight;
    SignatureEncoder sender;
    SignatureDecoder receiver;
    int update_count = 0;

private:
    std::mt19937 random_{1};
};

TEST_F(SignatureCodec, RandomTrafficDecodesInOrderPerMatchKey) {
    for (int step = 0; step < 50000 && !HasFailure(); ++step) {
        if (!in_flight.empty() && get_random_index(2) == 0) {
            receive(get_random_index(in_flight.size()));
        } else {
            send({1 + get_random_index(2), static_cast<std::int64_t>(8 * get_random_index(4))},
                 get_random_index(4) == 0 ? signatures[get_random_index(signatures.size())].times(get_random_index(3))
                                          : signatures[0],
                 get_random_index(10) == 0);
        }
    }
    expect_exact_count();
}

TEST_F(SignatureCodec, InterruptedLoopsStaySynchronized) {
    struct Step {
        MatchKey match_key;
        std::int64_t stride;
        Signature signature;
    };
    for (int loop = 0; loop < 1500 && !HasFailure(); ++loop) {
        std::vector<Step> steps(1 + get_random_index(max_period + 1));
        for (Step& step : steps) {
            step = {{1 + get_random_index(2), static_cast<std::int64_t>(400 + get_random_index(40))},
                    static_cast<std::int64_t>(get_random_index(5)) - 2,
                    signatures[get_random_index(get_random_index(20) == 0 ? signatures.size() : 3)].times(
                        1 + get_random_index(2))};
        }
        for (std::size_t i = 0, end = get_random_index(150); i < end; ++i) {
            Step& step = steps[i % steps.size()];
            send(step.match_key, step.signature, get_random_index(200) == 0);
            step.match_key.tag += step.stride;
            if (get_random_index(50) == 0) send({1, 410}, signatures[0], get_random_index(5) == 0);
            while (!in_flight.empty() && get_random_index(2) == 0)
                receive(get_random_index(3) == 0 ? get_random_index(in_flight.size()) : 0);
        }
        if (get_random_index(10) == 0) expect_exact_count();
    }
    EXPECT_FALSE(receiver.abandoned());
}

// The decoder infers signatures while the updates are delayed, and consumes each excess again.
TEST_F(SignatureCodec, LateUpdatesYieldCorrectSignatures) {
    struct DelayedChannel {
        void write_update(const SignatureUpdate& update) { updates.push_back(update); }
        void describe(const std::string& text) { receiver.add_node(text); }
        SignatureDecoder& receiver;
        std::vector<SignatureUpdate> updates{};
    } channel{receiver};
    struct TagHistory {
        std::vector<std::uint64_t> sent_keys, taken_keys;
        std::size_t deferred_count = 0;
    };
    std::map<std::int64_t, TagHistory> by_tag;
    const auto take_deferred = [&](std::int64_t tag) {
        for (TagHistory& history = by_tag[tag]; history.deferred_count != 0; --history.deferred_count) {
            SignatureDecoder::Run* run = receiver.next({1, tag});
            if (run == nullptr) return;
            history.taken_keys.push_back(run->node_key);
            receiver.take(*run);
        }
    };
    std::size_t excess_count = 0;
    for (int round = 0; round < 400 && !HasFailure(); ++round) {
        const std::size_t stride = get_random_index(3), period = 1 + get_random_index(3),
                          delay_start = get_random_index(80);
        for (std::size_t step = 0; step < 80; ++step) {
            const bool deviates = step > delay_start && get_random_index(20) == 0;
            const auto tag = static_cast<std::int64_t>(deviates ? get_random_index(200) : step * stride);
            const Signature& signature = signatures[deviates ? get_random_index(5) : step % period];
            if (!sender.extend({1, tag}, signature.unit->key(), signature.count, {}))
                sender.open({1, tag}, *signature.unit, signature.count, {}, channel);
            if (step < delay_start)
                std::ranges::for_each(std::exchange(channel.updates, {}),
                                      [&](auto& update) { receiver.apply(update); });
            by_tag[tag].sent_keys.push_back(signature.unit->key());
            ++by_tag[tag].deferred_count;
            take_deferred(tag);
        }
        for (const SignatureUpdate& update : std::exchange(channel.updates, {})) receiver.apply(update);
        for (const auto& [match_key, count] : receiver.take_excesses()) {
            TagHistory& history = by_tag[match_key.tag];
            ASSERT_GE(history.taken_keys.size(), count);
            history.taken_keys.resize(history.taken_keys.size() - count);
            history.deferred_count += count;
            excess_count += count;
        }
        for (auto& [tag, history] : by_tag) {
            take_deferred(tag);
            ASSERT_EQ(history.taken_keys, history.sent_keys) << "round " << round << ", tag " << tag;
        }
        by_tag.clear();
    }
    EXPECT_GT(excess_count, 1000U);
    expect_exact_count();
}

TEST_F(SignatureCodec, PeriodicLoopSendsUpdatesOnlyAtStart) {
    for (std::int64_t step = 0; step < 10000; ++step) {
        send({1, step}, signatures[0]);
        send({1, step}, signatures[0]);
        send({2, 7}, signatures[1]);
        send({2, 7}, signatures[2].times(3));
        while (!in_flight.empty()) receive(in_flight.size() - 1);
    }
    EXPECT_LT(update_count, 100);
}

}  // namespace
}  // namespace mpisafe
