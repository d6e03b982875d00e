#pragma once

#include <ucp/api/ucp.h>

#include <memory>
#include <vector>

#include "safety/typed/base/transport.hpp"
#include "safety/typed/transports/mpi_helpers.hpp"

namespace mpisafe::typed {

// A transport on UCP's tag interface, configured by the UCX_* environment variables. Construction and destruction are
// collective. They are its only uses of MPI: to exchange worker addresses, and for a final barrier.
class UcxTransport : public Transport {
public:
    explicit UcxTransport(MPI_Comm comm);
    ~UcxTransport() override;

    [[nodiscard]] int rank() const override { return comm_.rank(); }
    [[nodiscard]] int size() const override { return comm_.size(); }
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
    [[nodiscard]] bool needs_polling() const override { return true; }
    void poll() override { ucp_worker_progress(worker()); }

    // For direct UCP calls on the same worker. The transport uses no tag that has this bit.
    static constexpr ucp_tag_t user_tag_bit = ucp_tag_t{1} << 63;
    [[nodiscard]] ucp_worker_h worker() const { return worker_.get(); }
    [[nodiscard]] std::size_t request_bytes() const { return blocking_request_.size(); }
    ucp_ep_h endpoint(int rank) { return endpoints_[rank] != nullptr ? endpoints_[rank] : connect(rank); }

private:
    ucs_status_t create_worker(std::vector<char>& address);
    void allgather_addresses(std::vector<char> local_address, ucs_status_t status);
    ucp_ep_h connect(int rank);
    Handle post_receive(Envelope from, std::span<std::byte> buffer, const ucp_request_param_t& parameters);
    void wait_for_send(Handle handle);
    ucs_status_t wait_for_receive(void* request, ucp_tag_recv_info_t& info);

    detail::PrivateComm comm_;
    std::vector<bool> is_same_host_ = detail::find_same_host_ranks(comm_);
    std::unique_ptr<ucp_context, decltype(&ucp_cleanup)> context_{nullptr, ucp_cleanup};
    std::unique_ptr<ucp_worker, decltype(&ucp_worker_destroy)> worker_{nullptr, ucp_worker_destroy};
    std::vector<std::byte> blocking_request_;  // preallocated, so that receive() frees no request
    std::vector<char> addresses_;
    std::size_t address_bytes_ = 0;
    std::vector<ucp_ep_h> endpoints_;  // created on first use
};

}  // namespace mpisafe::typed
