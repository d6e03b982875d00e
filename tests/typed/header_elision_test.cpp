#include <random>

#include "safety/typed/transports/mpi_transport.hpp"
#include "tests/typed/fixture.hpp"

namespace typed_test {
namespace {

// Sends well over the repeat threshold, in ping-pong, so that the handshake reply arrives.
void activate_elision(Communicator& world, std::size_t count, int tag = 0) {
    Ints values = make_sequence(count);
    for (int round = 0; round < 64; ++round) {
        if (world.rank() == 0) {
            world.send(values, 1, tag);
            (void)world.receive<char>(1, 9);
        } else if (world.rank() == 1) {
            world.receive(values, 0, tag);
            world.send('.', 0, 9);
        }
    }
}

class RecordingTransport : public MpiTransport {
public:
    RecordingTransport() : MpiTransport(MPI_COMM_WORLD) {}

    void send(Envelope envelope, std::span<const std::byte> bytes) override {
        if (envelope.tag == 0) sent_lengths.push_back(bytes.size());
        MpiTransport::send(envelope, bytes);
    }

    ReceiveInfo receive(Envelope envelope, std::span<std::byte> buffer) override {
        last_receive_buffer = buffer.data();
        return MpiTransport::receive(envelope, buffer);
    }

    std::vector<std::size_t> sent_lengths;
    void* last_receive_buffer = nullptr;
};

TEST(HeaderElision, RepeatedShapeIsSentRawUnlessDisabled) {
    for (const Limits limits : {Limits{}, Limits{.bare_bytes = 0}}) {
        auto* const transport = new RecordingTransport;
        Communicator world(std::unique_ptr<Transport>(transport), limits);
        for (const std::size_t count : {2, 20'000, 3}) {
            for (int round = 0; round < 2; ++round) activate_elision(world, count);
            transport->sent_lengths.clear();
            Ints values(count);
            if (world.rank() == 0) {
                world.send(make_sequence(count), 1);
                EXPECT_EQ(transport->sent_lengths == std::vector{count * sizeof(int)}, limits.bare_bytes != 0);
            } else if (world.rank() == 1) {
                world.receive(values, 0);
                EXPECT_TRUE(values == make_sequence(count) &&
                            (limits.bare_bytes == 0 || transport->last_receive_buffer == &values[0]));
            }
        }
    }
}

TEST_P(Transports, MismatchUnderElisionPreservesBuffer) {
    for (const int count : {2, 20'000}) {
        activate_elision(world, count, count);
        if (rank == 0) {
            world.send(std::vector<float>(count, 1), 1, count);
            world.send(make_sequence(std::size_t{10} * count), 1, count);
            world.send(Ints{}, 1, count);
        } else if (rank == 1) {
            Ints guarded(std::size_t{10} * count, -1);
            const std::span buffer = std::span(guarded).first(count);
            EXPECT_PRED2(contains, expect_error(Fault::type_mismatch, [&] { world.receive(buffer, 0, count); }),
                         ("int32, but was sent " + std::to_string(count) + " x float").c_str());
            expect_error(Fault::length_mismatch, [&] { world.exchange(receiving(buffer, 0, count)); });
            expect_error(Fault::length_mismatch, [&] { world.receive(buffer, 0, count); });
            EXPECT_TRUE(guarded == Ints(guarded.size(), -1));
        }
    }
}

TEST_P(Transports, RawMessageIsCheckedAgainstADifferentBuffer) {
    for (const int count : {2, 20'000}) {
        activate_elision(world, count, count);
        for (int copy = 0; rank == 0 && copy < 5; ++copy) world.send(make_sequence(count, copy), 1, count);
        if (rank != 1) continue;
        std::vector<float> floats(count, 0.5F);
        EXPECT_PRED2(contains, expect_error(Fault::type_mismatch, [&] { world.receive(floats, 0, count); }),
                     ("n x float, but was sent " + std::to_string(count) + " x int32").c_str());
        EXPECT_TRUE(floats == std::vector<float>(count, 0.5F));
        expect_error(Fault::length_mismatch, [&] { (void)world.receive<int>(0, count); });
        EXPECT_TRUE(world.receive<Ints>(any_source, count) == make_sequence(count, 2));
        EXPECT_TRUE(world.ireceive<Ints>(0, any_tag).wait() == make_sequence(count, 3));
        EXPECT_TRUE(world.receive<Ints>(0, count) == make_sequence(count, 4));
    }
}

TEST_P(Transports, DestroyingReceiveOfPartialRawMessageDoesNotBlock) {
    constexpr int count = 200'000;
    activate_elision(world, count);
    if (rank == 0) {
        auto request = world.isend(make_sequence(count), 1);
        for (int barrier = 0; barrier < 2; ++barrier) MPI_Barrier(MPI_COMM_WORLD);
        (void)request.wait();
        return;
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) {
        auto request = world.ireceive(Ints(count), 0);
        for (int poll = 0; poll < 1000 && !request.test();) ++poll;
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

TEST_P(Transports, CloseDiscardsRawMessagesAndPendingHandshakes) {
    const auto other = create_communicator();
    activate_elision(*other, 20'000);
    for (int copy = 0; rank == 0 && copy < 20; ++copy) {
        (void)other->isend(make_sequence(20'000), 1);
        (void)other->isend(copy, 1, 1);
    }
    EXPECT_EQ(other->close(), rank == 1 ? 40 : 0);
}

// Rank 0's first send blocks until the second receive of rank 1's exchange progresses. Only then does it send the
// message for the first receive.
TEST_P(Transports, ExchangeUnderElisionProgressesAllReceives) {
    for (const int tag : {1, 2}) activate_elision(world, 2, tag);
    Ints first(2);
    Ints second(2);
    if (rank == 0) {
        world.send(make_sequence(100'000), 1, 2);
        world.send(make_sequence(2), 1, 1);
    } else if (rank == 1) {
        const auto statuses = world.exchange(receiving(first, 0, 1), receiving(second, 0, 2));
        EXPECT_TRUE(first == make_sequence(2) && second == make_sequence(100'000));
        EXPECT_TRUE(statuses.size() == 2 && statuses[0].count == 2 && statuses[1].count == 100'000);
    }
}

// Runs of one length with occasional exceptions, so that elision starts and is revoked while receives of every kind are
// preposted. A header with 6 chars has the size of a raw message of 8.
TEST_P(Transports, MessageOrderHoldsAcrossElisionChanges) {
    std::mt19937 random(1);
    const auto pick_length = [&] { return std::array{0, 6, 8, 8, 4100, 9000, 20'000}[random() % 7]; };
    std::size_t repeated_length = 8;
    char letter = 0;
    for (int batch = 0; batch < 250; ++batch) {
        if (random() % 25 == 0) repeated_length = pick_length();
        std::vector<std::string> sent(1 + random() % 12);
        std::vector<std::string> received(sent.size(), std::string(random() % 8 == 0 ? 0 : repeated_length, '?'));
        for (std::string& text : sent) text.assign(random() % 30 == 0 ? pick_length() : repeated_length, ++letter);
        const int tag = random() % 8 == 0 ? any_tag : 0;
        const auto form = random() % 3;
        const bool uses_blocking_sends = random() % 2 == 0;
        if (rank == 0) {
            for (std::size_t next = 0; uses_blocking_sends && next < sent.size(); ++next) world.send(sent[next], 1);
            if (!uses_blocking_sends) world.exchange(sending_each(sent, 1));
            if (batch % 2 == 0) (void)world.receive<int>(1);
        } else if (rank == 1) {
            std::vector<Request<std::string>> requests;
            for (std::string& text : received) {
                if (form == 0) world.receive(text, 0, tag);
                if (form == 1) requests.push_back(world.ireceive(text, 0, tag));
            }
            for (; !requests.empty(); requests.pop_back()) received[requests.size() - 1] = requests.back().wait();
            if (form == 2) world.exchange(receiving_each(received, 0, tag));
            EXPECT_TRUE(received == sent) << "batch " << batch;
            if (batch % 2 == 0) world.send(batch, 0);
        }
    }
}

}  // namespace
}  // namespace typed_test
