#include "tests/typed/fixture.hpp"

namespace typed_test {
namespace {

class Collectives : public testing::Test {
protected:
    MpiCommunicator world;
    const int rank = world.rank();
    const int size = world.size();
    const int last = size - 1;
    const bool is_last_rank = rank == last;
};

TEST_F(Collectives, BroadcastDeliversRootValue) {
    for (const std::size_t count : {0, 3, 50'000}) {
        Ints values = rank == last ? make_sequence(count) : Ints(7);
        Track single_track = rank == last ? make_track(5, count) : Track{};
        world.broadcast(values, last);
        world.broadcast(single_track, last);
        EXPECT_TRUE(values == make_sequence(count) && single_track == make_track(5, count));
    }
}

TEST_F(Collectives, ScatterAndGatherDeliverEachPart) {
    std::vector<Track> tracks(size);
    for (int id = 0; id < size; ++id) tracks[id] = make_track(id, id * std::size_t{5000});
    EXPECT_TRUE(world.scatter(rank == last ? tracks : std::vector<Track>(), last) == tracks[rank]);
    EXPECT_TRUE(world.gather(tracks[rank], last) == (rank == last ? tracks : std::vector<Track>()));
    EXPECT_EQ(world.scatter(make_sequence(size, 10), 0), 10 + rank);
    EXPECT_EQ(world.gather(rank, 0), make_sequence(rank == 0 ? size : 0, 0));
    EXPECT_EQ(world.gather(true, 0), std::vector<bool>(rank == 0 ? size : 0, true));
}

TEST_F(Collectives, AllreduceAppliesEachOperation) {
    EXPECT_EQ(world.allreduce(rank + 0.5, sum), size * size / 2.0);
    EXPECT_EQ(world.allreduce(Ints{rank, -rank}, maximum), (Ints{last, 0}));
    EXPECT_EQ(world.allreduce(Ints{rank, -rank}, minimum), (Ints{0, -last}));
    EXPECT_EQ(world.allreduce(2, product), 1 << size);
    EXPECT_EQ(world.allreduce(1 << rank | 1, bit_or), (1 << size) - 1);
    EXPECT_EQ(world.allreduce(1 << rank | 1, bit_and), 1);
    EXPECT_EQ(world.allreduce(is_last_rank ? 6 : rank == 0 ? 3 : 0, bit_xor), 5);
    EXPECT_TRUE(world.allreduce(is_last_rank, logical_or));
    EXPECT_FALSE(world.allreduce(is_last_rank, logical_and));
}

TEST_F(Collectives, ArgumentMismatchThrowsOnEveryRankAndIsRecoverable) {
    int value = rank;
    float other = 0;
    Ints values(is_last_rank ? 3 : 2, rank);
    EXPECT_EQ(expect_error(Fault::type_mismatch,
                           [&] { is_last_rank ? world.broadcast(other, 0) : world.broadcast(value, 0); }),
              "type mismatch: rank 0 called broadcast of 1 x int32 with root 0, but rank " + std::to_string(last) +
                  " called broadcast of 1 x float with root 0");
    expect_error(Fault::length_mismatch, [&] { world.broadcast(std::span(values), 0); });
    expect_error(Fault::length_mismatch, [&] { world.allreduce_in_place(values, sum); });
    expect_error(Fault::length_mismatch, [&] { (void)world.scatter(make_sequence(size + 1), 0); });
    expect_error(Fault::collective_mismatch, [&] { world.broadcast(value, is_last_rank ? -1 : 0); });
    expect_error(Fault::collective_mismatch, [&] { is_last_rank ? world.barrier() : (void)world.gather(value, 0); });
    EXPECT_PRED2(
        contains,
        expect_error(
            Fault::collective_mismatch,
            [&] { is_last_rank ? world.allreduce_in_place(value, maximum) : world.allreduce_in_place(value, sum); }),
        "by maximum");
    expect_error(Fault::invalid_argument, [&] { world.broadcast(value, size); });
    EXPECT_TRUE(value == rank && other == 0 && values[0] == rank);
    EXPECT_EQ(world.allreduce(1, sum), size);
}

TEST_F(Collectives, SmallestLimitAppliesToAllRanks) {
    MpiCommunicator limited(MPI_COMM_WORLD, is_last_rank ? Limits{1000} : Limits{});
    Ints values = make_sequence(rank == 0 ? 1000 : 0);
    expect_error(Fault::too_large, [&] { limited.broadcast(values, 0); });
    expect_error(Fault::too_large, [&] { (void)limited.gather(values, 0); });
    expect_error(Fault::too_large, [&] { (void)limited.scatter(std::vector<Ints>(size, values), 0); });
}

TEST_F(Collectives, EarlyExitOfOneRankUnblocksTheOthers) {
    if (!is_last_rank) {
        EXPECT_PRED2(contains, expect_error(Fault::collective_mismatch, [&] { world.barrier(); }),
                     "called agree_exit_status");
    }
    EXPECT_EQ(world.agree_exit_status(is_last_rank ? 9 : 0), 9);
    EXPECT_EQ(world.agree_exit_status(0), 0);
}

}  // namespace
}  // namespace typed_test
