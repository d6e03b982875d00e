#include "safety/typed/transports/mpi_transport.hpp"
#include "safety/typed/wire/wire_format.hpp"
#include "tests/typed/fixture.hpp"

namespace typed_test {
namespace {

// Flips the bits of `flip_mask` in byte `byte_index` of the next header that it receives.
class CorruptingTransport : public MpiTransport {
public:
    CorruptingTransport() : MpiTransport(MPI_COMM_WORLD) {}

    ReceiveInfo receive(Envelope envelope, std::span<std::byte> buffer) override {
        const ReceiveInfo info = MpiTransport::receive(envelope, buffer);
        if (envelope.channel == Channel::header) buffer[byte_index] ^= std::exchange(flip_mask, std::byte{0});
        return info;
    }

    std::size_t byte_index = 0;
    std::byte flip_mask{0};
};

class CorruptMessage : public testing::Test {
protected:
    // Corrupts each byte of the length field at `offset` in turn. The receive must throw without a large allocation,
    // and the next message must arrive intact.
    template <Encoding encoding, class T>
    void expect_corruption_detected(const T& value, std::size_t offset, std::size_t allocation_limit) {
        for (std::size_t byte_index = offset; byte_index < offset + sizeof(std::uint64_t); ++byte_index) {
            for (int copy = 0; world.rank() == 0 && copy < 2; ++copy) world.send<encoding>(value, 1);
            if (world.rank() != 1) continue;
            transport->byte_index = byte_index;
            transport->flip_mask = std::byte{0x81};
            T received{};
            max_allocation_bytes = 0;
            expect_error(Fault::damaged, [&] { world.receive<encoding>(received, 0); });
            EXPECT_LE(max_allocation_bytes, allocation_limit) << "byte " << byte_index;
            world.receive<encoding>(received, 0);
            EXPECT_TRUE(received == value);
        }
    }

    static constexpr std::size_t max_overhead_bytes = 8192;
    CorruptingTransport* transport = new CorruptingTransport;
    Communicator world{std::unique_ptr<Transport>(transport), {.bare_bytes = 0}};  // a raw message has no length field
};

TEST_F(CorruptMessage, HeaderLengthIsRejected) {
    for (const std::size_t field :
         {offsetof(detail::PayloadInfo, count), offsetof(detail::PayloadInfo, packed_bytes),
          offsetof(detail::PayloadInfo, block_bytes), offsetof(detail::PayloadInfo, packed_fragment_bytes)}) {
        expect_corruption_detected<Encoding::flat>(make_sequence(20'000), sizeof(detail::TypeTag) + field,
                                                   max_overhead_bytes);
        expect_corruption_detected<Encoding::iovec>(make_track(1, 20'000), sizeof(detail::TypeTag) + field,
                                                    max_overhead_bytes);
    }
}

TEST_F(CorruptMessage, MemberLengthIsRejected) {
    const std::size_t samples_length = detail::inline_data_offset + sizeof(std::int32_t) + sizeof(std::uint64_t);
    expect_corruption_detected<Encoding::iovec>(make_track(0, 4), samples_length, max_overhead_bytes);
    expect_corruption_detected<Encoding::iovec>(make_track(0, 0x4000), samples_length, max_overhead_bytes);
    expect_corruption_detected<Encoding::serialised>(make_track(0, 4), samples_length, max_overhead_bytes);
}

TEST_F(CorruptMessage, TypeTagIsRejected) {
    for (int bit = 0; bit < 16; ++bit) {
        if (world.rank() == 0) world.send(bit, 1);
        transport->byte_index = bit / 8;
        transport->flip_mask = std::byte{1} << (bit % 8);
        int value = -1;
        if (world.rank() == 1) expect_error(Fault::damaged, [&] { world.receive(value, 0); });
        EXPECT_EQ(value, -1);
    }
}

}  // namespace
}  // namespace typed_test
