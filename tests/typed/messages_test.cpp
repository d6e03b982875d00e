#include "tests/typed/fixture.hpp"

namespace typed_test {
namespace {

// Counts on both sides of max_inline_bytes, min_block_bytes and max_fragment_bytes.
const std::initializer_list<std::size_t> boundary_counts{0,    1,    2,    3,    4,       5,
                                                         1024, 1025, 4095, 4096, 1 << 20, (1 << 20) + 1};

TEST_P(Transports, BoundaryCountsArriveInEveryEncoding) {
    for (const std::size_t count : boundary_counts) {
        const Ints values = make_sequence(count);
        expect_delivery<Encoding::flat>(values);
        expect_delivery<Encoding::iovec>(values);
        expect_delivery<Encoding::serialised>(values);
    }
}

TEST_P(Transports, RecordsWithHeapMembersArrive) {
    for (const int records : {0, 3, 500}) {
        std::vector<Track> tracks(records);
        for (int id = 0; id < records; ++id) tracks[id] = make_track(id, id % 100 == 1 ? 5000 : id % 20);
        expect_delivery(tracks);
        expect_delivery<Encoding::serialised>(tracks);
    }
}

// Members cross one or several segment boundaries. Pipelined messages are also rejected, once during decoding and once
// at the header.
TEST_P(Transports, PipelinedMessagesArriveOrAreDiscardedCompletely) {
    const auto limited = create_communicator({.message_bytes = 100'000});
    for (const std::size_t samples : {992, 993, 1021, 1995, 4095}) {
        const std::vector<Track> tracks{make_track(0, samples), make_track(1, 3), make_track(2, samples)};
        expect_delivery(tracks);
        expect_delivery<Encoding::serialised>(tracks);
        if (rank == 0) {
            limited->send(std::vector<std::vector<std::string>>(3, std::vector<std::string>(2000)), 1);
            for (int copy = 0; copy < 2; ++copy) limited->send(tracks, 1);
        } else if (rank == 1) {
            expect_error(Fault::too_large, [&] { (void)limited->receive<std::vector<std::vector<std::string>>>(0); });
            expect_error(Fault::type_mismatch, [&] { (void)limited->receive<Ints>(0); });
            EXPECT_TRUE(limited->ireceive<std::vector<Track>>(0).wait() == tracks);
        }
    }
    expect_delivery<Encoding::serialised>(std::vector(1000, Particle{1, 2, {3, 4, 5}}));
}

TEST_P(Transports, BuffersOfOneElementTypeAreInterchangeable) {
    const int sent[] = {1, 2, 3};
    Ints received(9, 0);
    if (rank == 0) {
        world.send(sent, 1);
        world.send(std::span(sent).last(1), 1);
        world.send(7, 1);
    } else if (rank == 1) {
        world.receive(std::span(received).subspan(1, 3), 0);
        world.receive(received[4], 0);
        EXPECT_EQ(received, (Ints{0, 1, 2, 3, 3, 0, 0, 0, 0}));
        EXPECT_EQ(world.receive(received, 0).count, 1);
        EXPECT_EQ(received, Ints{7});
    }
}

TEST_P(Transports, MismatchNamesBothTypesPreservesBufferAndIsRecoverable) {
    for (const std::size_t count : boundary_counts) {
        if (rank == 0) {
            world.send(make_sequence(count), 1, 7);
            world.send(make_sequence(count + 1), 1, 7);
            world.send(make_track(1, count), 1, 7);
            world.send(make_sequence(count, 5), 1, 7);
        } else if (rank == 1) {
            const std::string n = std::to_string(count);
            std::vector<float> floats(count, 0.5F);
            Ints ints(count + 2, -1);
            EXPECT_EQ(expect_error(Fault::type_mismatch, [&] { world.receive(floats, 0, 7); }),
                      "type mismatch: expected n x float, but was sent " + n + " x int32 (from rank 0, tag 7)");
            EXPECT_EQ(expect_error(Fault::length_mismatch, [&] { world.receive(std::span(ints).first(count), 0, 7); }),
                      "length mismatch: expected " + n + " x int32, but was sent " + std::to_string(count + 1) +
                          " x int32 (from rank 0, tag 7)");
            EXPECT_PRED2(contains, expect_error(Fault::type_mismatch, [&] { world.ireceive<Particle>(0, 7).wait(); }),
                         "Particle{int32, double, float[3]}, but was sent 1 x typed_test::Track{int32, sequence<char>, "
                         "sequence<float>}");
            EXPECT_TRUE(floats == std::vector<float>(count, 0.5F) && ints == Ints(count + 2, -1));
            EXPECT_TRUE(world.receive<Ints>(0, 7) == make_sequence(count, 5));
        }
    }
}

TEST_P(Transports, DifferentEncodingsAreATypeMismatch) {
    if (rank == 0) world.send<Encoding::serialised>(1, 1);
    int value = 0;
    if (rank == 1) {
        EXPECT_PRED2(contains, expect_error(Fault::type_mismatch, [&] { world.receive(value, 0); }),
                     "flat versus serialised");
    }
}

TEST_P(Transports, OversizedMessageIsRejectedWithoutAllocating) {
    const auto limited = create_communicator({.message_bytes = 10'000});
    const Ints large = make_sequence(3'000'000);
    if (rank == 0) {
        limited->send(large, 1);
        limited->send(make_track(1, 100'000), 1);
        limited->send(std::vector<std::string>(1000), 1);  // 8 bytes each in the message, and 32 in memory
        limited->send(large, 1);
    } else if (rank == 1) {
        Ints ints;
        Track single_track;
        std::vector<std::string> texts;
        max_allocation_bytes = 0;
        expect_error(Fault::too_large, [&] { limited->receive(ints, 0); });
        expect_error(Fault::too_large, [&] { limited->receive(single_track, 0); });
        expect_error(Fault::too_large, [&] { limited->receive(texts, 0); });
        EXPECT_LE(max_allocation_bytes, 10'000);
        ints.resize(large.size());
        limited->receive(std::span(ints), 0);
        EXPECT_TRUE(ints == large);
    }
}

TEST_P(Transports, WildcardReceiveReportsSourceAndTag) {
    if (rank != 0) return world.send(make_sequence(2000, rank), 0, max_tag - rank);
    std::set<int> sources;
    for (int remaining = world.size() - 1; remaining > 0; --remaining) {
        Ints values;
        const Status status = world.receive(values, any_source, any_tag);
        EXPECT_TRUE(status.tag == max_tag - status.source && status.count == 2000 &&
                    values == make_sequence(2000, status.source));
        sources.insert(status.source);
    }
    EXPECT_EQ(sources.size(), world.size() - 1);
}

TEST_P(Transports, InvalidArgumentsAreRejected) {
    int value = 0;
    for (const int peer : {-1, world.size(), any_source})
        expect_error(Fault::invalid_argument, [&] { world.send(value, peer); });
    for (const int tag : {-1, max_tag + 1, any_tag})
        expect_error(Fault::invalid_argument, [&] { world.send(value, 0, tag); });
    EXPECT_PRED2(contains, expect_error(Fault::invalid_argument, [&] { world.receive(value, -1); }), "source=-1");
    expect_error(Fault::invalid_argument, [&] { world.exchange(sending(value, right), receiving(value, -1)); });
    expect_error(Fault::invalid_argument, [&] { world.exchange(sending_each(Ints{1, 2}, Ints{right})); });
    expect_error(Fault::invalid_argument, [] { const MpiCommunicator none(MPI_COMM_NULL); });
    world.send(value, nobody);
    EXPECT_EQ(world.receive(value, nobody).count, 0);
    EXPECT_EQ(world.close(), 0);
    expect_error(Fault::closed, [&] { world.send(value, 0); });
}

TEST_P(Transports, OnlyTheMpiTransportSendsThroughMpi) {
    const long before = mpi_send_count;
    for (const std::size_t count : {1, 100'000}) {
        Ints received;
        world.exchange(sending(make_sequence(count), right), receiving(received, left));
        EXPECT_TRUE(received == make_sequence(count));
    }
    world.close();
    EXPECT_EQ(mpi_send_count > before, GetParam() == "mpi");
}

}  // namespace
}  // namespace typed_test
