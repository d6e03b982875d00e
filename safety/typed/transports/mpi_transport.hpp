#pragma once

#include <array>

#include "safety/typed/base/transport.hpp"
#include "safety/typed/transports/mpi_helpers.hpp"

namespace mpisafe::typed {

// Uses one duplicate of `comm` for each channel. Construction and destruction are collective.
class MpiTransport : public Transport {
public:
    explicit MpiTransport(MPI_Comm comm);

    [[nodiscard]] int rank() const override { return channels_[0].rank(); }
    [[nodiscard]] int size() const override { return channels_[0].size(); }
    void send(Envelope to, std::span<const std::byte> bytes) override;
    ReceiveInfo receive(Envelope from, std::span<std::byte> buffer) override;
    Handle start_send(Envelope to, std::span<const std::byte> bytes) override;
    Handle start_synchronous_send(Envelope to, std::span<const std::byte> bytes) override;
    Handle start_receive(Envelope from, std::span<std::byte> buffer) override;
    bool test_send(Handle handle) override;
    std::optional<ReceiveInfo> test_receive(Handle handle) override;
    void wait_sends(std::span<const Handle> handles, std::size_t& next) override;
    void test_receives(std::span<const Handle> handles, std::size_t& next, std::size_t* lengths) override;
    std::optional<ReceiveInfo> cancel_receive(Handle handle) override;
    bool try_cancel_receive(Handle handle) override;
    [[nodiscard]] std::size_t get_segment_bytes(int rank) const override;

    [[nodiscard]] MPI_Comm get_comm(Channel channel) const {
        return channels_[static_cast<std::size_t>(channel)].get();
    }

private:
    std::array<detail::PrivateComm, 3> channels_;
    std::vector<bool> is_same_host_ = detail::find_same_host_ranks(channels_[0]);
};

}  // namespace mpisafe::typed
