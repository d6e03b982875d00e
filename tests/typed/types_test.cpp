#include "safety/core/signature/signature.hpp"
#include "tests/typed/fixture.hpp"

namespace typed_test {
namespace {

struct Renamed {
    int number;
    double weight;
    std::array<float, 2> xy;
    float z;
};
MPISAFE_RECORD(Renamed, number, weight, xy, z);

static_assert(signature<Particle> == signature<Renamed>);
static_assert(signature<long> == signature<long long>);
static_assert(signature<int> != signature<unsigned> && signature<int> != signature<float>);
static_assert(signature<std::pair<int, double>> != signature<std::pair<double, int>>);
static_assert(signature<std::pair<Ints, int>> != signature<std::vector<std::pair<int, int>>>);
static_assert(signature<std::variant<int, std::pair<int, int>>> != signature<std::variant<std::pair<int, int>, int>>);
static_assert(signature<std::list<int>> != signature<std::set<int>>);
static_assert(fastest_encoding<Particle> == Encoding::flat && fastest_encoding<Track> == Encoding::iovec);
static_assert(fastest_encoding<std::pair<int, std::optional<int>>> == Encoding::serialised);

TEST(Types, SignatureEqualsLayerDigestOfSameMembers) {
    using mpisafe::Signature;
    const Signature record = Signature::record({Signature::basic("MPI_INT32_T", mpisafe::Encoding::signed_integer, 4),
                                                Signature::basic("MPI_DOUBLE", mpisafe::Encoding::real, 8),
                                                Signature::basic("MPI_FLOAT", mpisafe::Encoding::real, 4).times(3)},
                                               true);
    EXPECT_TRUE(signature<Particle> == record.digest());
    EXPECT_TRUE(signature<Particle[1000]> == record.times(1000).digest());
}

TEST_P(Transports, RecordsMatchByTheirMembersAndNotTheirNames) {
    if (rank == 0) world.send(Particle{1, 2, {3, 4, 5}}, 1);
    if (rank == 1) {
        EXPECT_EQ(world.receive<Renamed>(0).z, 5);
    }
}

struct Tight {
    char a;
    char b;
    int c;
    bool operator==(const Tight&) const = default;
};
MPISAFE_RECORD(Tight, a, b, c);

struct Spaced {
    char a;
    alignas(2) char b;
    int c;
};
MPISAFE_RECORD(Spaced, a, b, c);

TEST_P(Transports, DifferentMemberOffsetsMatchOnlyWhenSerialised) {
    static_assert(sizeof(Tight) == sizeof(Spaced) && signature<Tight> == signature<Spaced>);
    if (rank == 0) {
        world.send(Spaced{1, 2, 3}, 1);
        world.send<Encoding::serialised>(Spaced{1, 2, 3}, 1);
    } else if (rank == 1) {
        Tight value{};
        EXPECT_PRED2(contains, expect_error(Fault::type_mismatch, [&] { world.receive(value, 0); }),
                     "memory layouts differ");
        world.receive<Encoding::serialised>(value, 0);
        EXPECT_TRUE((value == Tight{1, 2, 3}));
    }
}

TEST_P(Transports, SerialisedBlocksAreSentSeparatelyOnlyFromStableAddresses) {
    const Ints large = make_sequence(10'000);
    expect_delivery(
        std::tuple{large, std::set<Ints>{large, make_sequence(10'000, 2)}, std::optional(large), std::vector{large}});
    if (rank == 0) world.send<Encoding::serialised>(std::tuple(large), 1);
    if (rank == 1) expect_error(Fault::type_mismatch, [&] { (void)world.receive<std::list<int>>(0); });
}

template <class T>
class PrivateMember {
public:
    PrivateMember() = default;
    explicit PrivateMember(T value) : value_(std::move(value)) {}
    bool operator==(const PrivateMember&) const = default;

    template <class Archive>
    void serialize(Archive& /*archive*/) {}  // for other archives; here it would lose the value

private:
    friend MPISAFE_RECORD(PrivateMember, value_);
    T value_{};
};

enum class Color : std::uint8_t { red, green };

TEST_P(Transports, EveryKindOfTypeArrives) {
    using Mixed = std::tuple<Color, std::complex<double>, std::array<std::string, 2>, PrivateMember<long double>>;
    const Mixed mixed{Color::green, {1, 2}, {"", "text"}, PrivateMember(0.1L)};
    expect_delivery(mixed);
    expect_delivery<Encoding::serialised>(mixed);
    using Containers = std::tuple<std::map<std::string, std::optional<Particle>>, std::unordered_set<int>,
                                  std::vector<bool>, std::list<std::variant<int, Ints>>>;
    expect_delivery(
        Containers{{{"some", Particle{1, 2, {3, 4, 5}}}, {"none", {}}}, {4, 5}, {true, false}, {7, Ints{8}}});
}

}  // namespace
}  // namespace typed_test
