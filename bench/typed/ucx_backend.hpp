// Unchecked UCX: bytes through UCP's tag interface, on the same worker and endpoint as the typed variant.
#pragma once

#include "bench/typed/backend.hpp"
#include "safety/typed/transports/ucx_transport.hpp"

namespace mpisafe::bench {

// Ignores transfer statuses: a failed transfer shows as a corrupted payload.
class UcxBackend final : public Backend {
public:
    template <class T>
    UcxBackend(Buffers<T>& buffers, const PeerInfo& peer_info, typed::UcxTransport& transport)
        : worker_(transport.worker()),
          endpoint_(transport.endpoint(peer_info.peer)),
          sent_(buffers.sent.data()),
          bytes_(buffers.sent.size() * sizeof(T)),
          requests_(peer_info.window),
          request_storage_(transport.request_bytes()) {
        for (std::vector<T>& buffer : buffers.received) received_.push_back(buffer.data());
    }

    void send() override { wait(start_send(sent_, bytes_)); }

    // With caller-allocated request storage, which is UCX's fastest path and the one that the typed API uses.
    void receive() override {
        ucp_request_param_t parameters;
        parameters.op_attr_mask = UCP_OP_ATTR_FIELD_REQUEST;
        parameters.request = request_storage_.data() + request_storage_.size();
        void* const request = ucp_tag_recv_nbx(worker_, received_.front(), bytes_, tag, ~ucp_tag_t{0}, &parameters);
        if (UCS_PTR_IS_PTR(request)) poll(request);
    }

    void send_window() override {
        for (void*& request : requests_) request = start_send(sent_, bytes_);
        for (void* request : requests_) wait(request);
        wait(start_receive(&reply_, sizeof reply_));
    }

    void receive_window() override {
        std::ranges::transform(received_, requests_.begin(),
                               [&](void* target) { return start_receive(target, bytes_); });
        for (void* request : requests_) wait(request);
        wait(start_send(&reply_, sizeof reply_));
    }

private:
    static constexpr ucp_tag_t tag = typed::UcxTransport::user_tag_bit;
    static constexpr ucp_request_param_t defaults{};

    void* start_send(const void* data, std::size_t bytes) {
        return ucp_tag_send_nbx(endpoint_, data, bytes, tag, &defaults);
    }
    void* start_receive(void* data, std::size_t bytes) {
        return ucp_tag_recv_nbx(worker_, data, bytes, tag, ~ucp_tag_t{0}, &defaults);
    }

    void poll(void* request) {
        while (ucp_request_check_status(request) == UCS_INPROGRESS) ucp_worker_progress(worker_);
    }

    void wait(void* request) {
        if (!UCS_PTR_IS_PTR(request)) return;
        poll(request);
        ucp_request_free(request);
    }

    ucp_worker_h worker_;
    ucp_ep_h endpoint_;
    const void* sent_;
    std::size_t bytes_;
    std::vector<void*> received_;
    std::vector<void*> requests_;
    std::vector<std::byte> request_storage_;
    int reply_ = 0;
};

}  // namespace mpisafe::bench
