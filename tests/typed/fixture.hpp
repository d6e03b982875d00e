// Types, helpers and the fixture that the tests share. Every rank runs every test. Unless a test says otherwise, rank 0
// sends and rank 1 receives.
#pragma once

#include <gtest/gtest.h>

#include <mpisafe/typed.hpp>
#include <numeric>

namespace typed_test {

using namespace mpisafe::typed;

struct Particle {
    std::int32_t id;
    double mass;
    float position[3];
    bool operator==(const Particle&) const = default;
};
MPISAFE_RECORD(Particle, id, mass, position);

struct Track {
    std::int32_t id;
    std::string label;
    std::vector<float> samples;
    bool operator==(const Track&) const = default;
};
MPISAFE_RECORD(Track, id, label, samples);

using Ints = std::vector<int>;

inline Ints make_sequence(std::size_t count, int first = 1) {
    Ints values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
}

inline Track make_track(int id, std::size_t samples) {
    const Ints values = make_sequence(samples, id);
    return {id, std::string(id % 7, 'x'), {values.begin(), values.end()}};
}

// Counted by main.cpp.
extern std::size_t max_allocation_bytes;
extern long mpi_send_count;

// Expects `call` to throw an Error with `fault`, and returns its text.
inline std::string expect_error(Fault fault, const std::function<void()>& call) {
    try {
        call();
    } catch (const Error& error) {
        EXPECT_EQ(error.fault(), fault) << error.what();
        return error.what();
    }
    ADD_FAILURE() << "nothing was thrown";
    return "";
}

inline bool contains(const std::string& text, const char* substring) {
    return text.find(substring) != std::string::npos;
}

// Parametrized by the name of the transport.
class Transports : public testing::TestWithParam<std::string> {
protected:
    static std::unique_ptr<Communicator> create_communicator(Limits limits = {}) {
#if MPISAFE_HAS_UCX
        if (GetParam() == "ucx") return std::make_unique<UcxCommunicator>(MPI_COMM_WORLD, limits);
#endif
        return std::make_unique<MpiCommunicator>(MPI_COMM_WORLD, limits);
    }

    template <Encoding encoding = Encoding::fastest, class T>
    void expect_delivery(const T& value) {
        if (rank == 0) world.send<encoding>(value, 1);
        if (rank == 1) {
            EXPECT_TRUE((world.receive<T, encoding>(0) == value));
        }
    }

    void TearDown() override { EXPECT_EQ(world.close(), 0); }

    const std::unique_ptr<Communicator> owned_world = create_communicator();
    Communicator& world = *owned_world;
    const int rank = world.rank();
    const int right = (rank + 1) % world.size();
    const int left = (rank + world.size() - 1) % world.size();
};

}  // namespace typed_test
