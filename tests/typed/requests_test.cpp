#include <random>

#include "tests/typed/fixture.hpp"

namespace typed_test {
namespace {

TEST_P(Transports, RequestOwnsBufferAndWaitReturnsIt) {
    Ints values = make_sequence(50'000, rank);
    const int* const address = values.data();
    Request sent = world.isend(std::move(values), right);
    Request received = world.ireceive<Ints>(left);
    Request moved = std::move(received);
    while (!moved.test()) {
    }
    EXPECT_TRUE(moved.wait() == make_sequence(50'000, left));
    EXPECT_EQ(moved.status().source, left);
    EXPECT_EQ(sent.wait().data(), address);
    expect_error(Fault::invalid_argument, [&] { sent.wait(); });
}

TEST_P(Transports, DestroyedSendArrivesAndDestroyedReceiveIsCancelled) {
    (void)world.ireceive<Track>(left);
    (void)world.isend(0, left, 1);
    EXPECT_EQ(world.receive<int>(right, 1), 0);
    (void)world.isend(make_track(rank, 100'000), right);
    const Track overwriter = make_track(99, 100'000);  // would reuse a buffer that was freed too early
    EXPECT_TRUE(world.receive<Track>(left) == make_track(left, 100'000));
}

TEST_P(Transports, ReceiveDestroyedAfterMatchUnblocksSender) {
    std::optional<Request<Ints>> request(world.ireceive<Ints>(left));
    Request sent = world.isend(make_sequence(100'000), right);
    (void)world.isend(0, right, 1);
    EXPECT_EQ(world.receive<int>(left, 1), 0);
    request.reset();
    sent.wait();
    (void)world.isend(make_sequence(100'000, 2), right);
    EXPECT_TRUE(world.receive<Ints>(left) == make_sequence(100'000, 2));
}

TEST_P(Transports, CloseDiscardsUnreceivedMessagesAndRequestsStayValid) {
    auto other = create_communicator();
    Request unmatched = other->ireceive<int>(left, 1);
    Request unreceived = other->isend(make_sequence(100'000), right);
    (void)other->isend(make_track(1, 10), right);
    EXPECT_EQ(other->close(), 2);
    other.reset();
    expect_error(Fault::closed, [&] { unmatched.wait(); });
    EXPECT_TRUE(unreceived.wait() == make_sequence(100'000));
}

TEST_P(Transports, ExchangeCompletesEvenIfItsFunctionThrows) {
    Ints received;
    const auto work = [] { throw std::logic_error("at work"); };
    EXPECT_THROW(world.exchange(sending(make_sequence(100'000, rank), right), work, receiving(received, left)),
                 std::logic_error);
    EXPECT_TRUE(received == make_sequence(100'000, left));

    float mismatched = 0;
    expect_error(Fault::type_mismatch, [&] {
        world.exchange(receiving(mismatched, left), receiving(received, left), sending(1, right),
                       sending(make_sequence(9000), right));
    });
    EXPECT_TRUE(received == make_sequence(9000));
}

TEST_P(Transports, ExchangeAcceptsRangesOfBuffers) {
    const Ints all_ranks = make_sequence(world.size(), 0);
    std::vector<Ints> out;
    for (const int peer : all_ranks) out.push_back(make_sequence(3000 * peer + 1, rank));
    std::vector<Ints> in(all_ranks.size());
    const std::vector<Status> statuses = world.exchange(sending_each(out, all_ranks), receiving_each(in, all_ranks));
    for (const int peer : all_ranks)
        EXPECT_TRUE(statuses.at(peer).source == peer && in[peer] == make_sequence(3000 * rank + 1, peer));
}

TEST_P(Transports, WaitOnOneCommunicatorProgressesAnother) {
    MpiCommunicator other;
    std::optional<Request<Ints>> pending;
    if (rank == 1) pending = world.ireceive<Ints>(0);
    if (rank == 0) world.send(make_sequence(500'000), 1);
    other.barrier();
    if (rank == 1) {
        EXPECT_TRUE(pending->wait() == make_sequence(500'000));
    }
}

// Payloads are sent separately from headers. Each must reach its own receive, whichever receives fail or are waited for
// first.
TEST_P(Transports, ReceivesCompletedInAnyOrderGetTheirOwnPayload) {
    for (unsigned seed = 0; seed < 10; ++seed) {
        std::mt19937 random(seed);
        std::vector<std::optional<Track>> expected;
        std::vector<Request<Track>> receives;
        for (int id = 0; id < 30; ++id) {
            const int tag = static_cast<int>(random() % 2);
            Track sent = make_track(id, std::array{0, 10, 2000, 5000, 40'000}[random() % 5]);
            if (random() % 3 == 0) sent.label.assign(5000, 'y');
            const bool mismatched = random() % 4 == 0;
            expected.push_back(mismatched ? std::nullopt : std::optional(sent));
            receives.push_back(
                world.ireceive<Track>(random() % 2 == 0 ? left : any_source, random() % 2 == 0 ? tag : any_tag));
            mismatched ? (void)world.isend(sent.samples, right, tag) : (void)world.isend(sent, right, tag);
        }
        Ints order = make_sequence(receives.size(), 0);
        std::shuffle(order.begin(), order.end(), random);
        for (const int id : order) {
            if (expected[id]) {
                EXPECT_TRUE(receives[id].wait() == *expected[id]) << "seed " << seed << ", message " << id;
            } else {
                expect_error(Fault::type_mismatch, [&] { receives[id].wait(); });
            }
        }
    }
}

}  // namespace
}  // namespace typed_test
