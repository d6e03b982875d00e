#include "safety/typed/transports/ucx_transport.hpp"

#include <array>

#include "safety/typed/base/error.hpp"
#include "safety/typed/engine/backoff.hpp"

namespace mpisafe::typed {
namespace {

// From the most significant bit, a UCP tag holds the channel, the sender's rank and the user's tag.
constexpr int rank_shift = 16;
constexpr int channel_shift = 48;
constexpr ucp_tag_t tag_bits = (ucp_tag_t{1} << rank_shift) - 1;
constexpr ucp_tag_t rank_bits = (ucp_tag_t{1} << channel_shift) - 1 - tag_bits;

ucp_tag_t make_ucp_tag(Channel channel, int sender, int tag) {
    return static_cast<ucp_tag_t>(channel) << channel_shift |
           (static_cast<ucp_tag_t>(sender) << rank_shift & rank_bits) | (static_cast<ucp_tag_t>(tag) & tag_bits);
}

[[noreturn]] void throw_ucx_error(ucs_status_t status) {
    throw Error(Fault::transport, std::string("UCX failed: ") + ucs_status_string(status));
}

void check_ucx(ucs_status_t status) {
    if (status != UCS_OK) [[unlikely]]
        throw_ucx_error(status);
}

Transport::Handle to_handle(ucs_status_ptr_t request) {
    if (UCS_PTR_IS_ERR(request)) [[unlikely]]
        throw_ucx_error(UCS_PTR_STATUS(request));
    return reinterpret_cast<Transport::Handle>(request);
}

void* to_request(Transport::Handle handle) { return reinterpret_cast<void*>(handle); }

ReceiveInfo to_receive_info(ucs_status_t status, const ucp_tag_recv_info_t& info) {
    check_ucx(status);
    return {static_cast<int>((info.sender_tag & rank_bits) >> rank_shift), static_cast<int>(info.sender_tag & tag_bits),
            info.length};
}

// Just below the size of a segment of UCX's shared memory.
constexpr std::size_t segment_bytes = 8000;

constexpr ucp_request_param_t no_parameters{};
// Before UCX 1.16, a receive that completes immediately does not report its sender or length.
constexpr ucp_request_param_t force_request = [] {
    ucp_request_param_t parameters{};
    parameters.op_attr_mask = UCP_OP_ATTR_FLAG_NO_IMM_CMPL;
    return parameters;
}();

}  // namespace

UcxTransport::UcxTransport(MPI_Comm comm) : comm_(comm), endpoints_(comm_.size()) {
    std::vector<char> address;
    const ucs_status_t status = create_worker(address);
    allgather_addresses(std::move(address), status);
}

ucs_status_t UcxTransport::create_worker(std::vector<char>& address) {
    ucp_params_t parameters{};
    parameters.field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_ESTIMATED_NUM_EPS;
    parameters.features = UCP_FEATURE_TAG;
    parameters.estimated_num_eps = comm_.size();
    ucp_context_h context = nullptr;
    if (const ucs_status_t status = ucp_init(&parameters, nullptr, &context); status != UCS_OK) return status;
    context_.reset(context);
    ucp_context_attr_t attributes{};
    attributes.field_mask = UCP_ATTR_FIELD_REQUEST_SIZE;
    if (const ucs_status_t status = ucp_context_query(context, &attributes); status != UCS_OK) return status;
    blocking_request_.resize(attributes.request_size);

    const ucp_worker_params_t single_threaded{};
    ucp_worker_h created = nullptr;
    if (const ucs_status_t status = ucp_worker_create(context, &single_threaded, &created); status != UCS_OK)
        return status;
    worker_.reset(created);

    ucp_address_t* local_address = nullptr;
    std::size_t bytes = 0;
    if (const ucs_status_t status = ucp_worker_get_address(created, &local_address, &bytes); status != UCS_OK)
        return status;
    address.assign(reinterpret_cast<char*>(local_address), reinterpret_cast<char*>(local_address) + bytes);
    ucp_worker_release_address(created, local_address);
    return UCS_OK;
}

// If `status` is an error on any rank, all ranks throw.
void UcxTransport::allgather_addresses(std::vector<char> local_address, ucs_status_t status) {
    std::array<int, 2> maxima{static_cast<int>(local_address.size()), -status};
    detail::check_mpi(MPI_Allreduce(MPI_IN_PLACE, maxima.data(), maxima.size(), MPI_INT, MPI_MAX, comm_.get()));
    const auto [bytes, failure] = maxima;
    check_ucx(static_cast<ucs_status_t>(-failure));
    address_bytes_ = bytes;
    local_address.resize(address_bytes_);
    addresses_.resize(address_bytes_ * comm_.size());
    detail::check_mpi(
        MPI_Allgather(local_address.data(), bytes, MPI_BYTE, addresses_.data(), bytes, MPI_BYTE, comm_.get()));
}

// Closing an endpoint needs progress on the peer's worker, so a barrier keeps every worker alive until all endpoints
// are closed.
UcxTransport::~UcxTransport() {
    detail::Backoff backoff;
    for (ucp_ep_h endpoint : endpoints_) {
        void* const request = endpoint != nullptr ? ucp_ep_close_nbx(endpoint, &no_parameters) : nullptr;
        if (!UCS_PTR_IS_PTR(request)) continue;
        for (; ucp_request_check_status(request) == UCS_INPROGRESS; backoff.pause()) ucp_worker_progress(worker());
        ucp_request_free(request);
    }
    MPI_Request all_closed = MPI_REQUEST_NULL;
    MPI_Ibarrier(comm_.get(), &all_closed);
    for (int done = 0; MPI_Test(&all_closed, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0; backoff.pause()) {
        ucp_worker_progress(worker());
    }
}

[[gnu::noinline]] ucp_ep_h UcxTransport::connect(int rank) {
    ucp_ep_params_t parameters{};
    parameters.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS;
    parameters.address = reinterpret_cast<const ucp_address_t*>(&addresses_[address_bytes_ * rank]);
    ucp_ep_h created = nullptr;
    check_ucx(ucp_ep_create(worker(), &parameters, &created));
    return endpoints_[rank] = created;
}

void UcxTransport::send(Envelope to, std::span<const std::byte> bytes) {
    const Handle handle = UcxTransport::start_send(to, bytes);
    if (handle != 0) wait_for_send(handle);
}

// Not inlined, so that a send that completes immediately saves no registers for the loop.
[[gnu::noinline]] void UcxTransport::wait_for_send(Handle handle) {
    for (detail::Backoff backoff; !UcxTransport::test_send(handle);) backoff.pause();
}

ReceiveInfo UcxTransport::receive(Envelope from, std::span<std::byte> buffer) {
    ucp_tag_recv_info_t info;
    ucp_request_param_t parameters;  // UCX reads only the fields in the mask
    parameters.op_attr_mask = force_request.op_attr_mask | UCP_OP_ATTR_FIELD_REQUEST;
    parameters.request = blocking_request_.data() + blocking_request_.size();
    const ucs_status_t status = wait_for_receive(to_request(post_receive(from, buffer, parameters)), info);
    return to_receive_info(status, info);
}

ucs_status_t UcxTransport::wait_for_receive(void* request, ucp_tag_recv_info_t& info) {
    ucs_status_t status = UCS_INPROGRESS;
    for (detail::Backoff backoff; (status = ucp_tag_recv_request_test(request, &info)) == UCS_INPROGRESS;) {
        if (ucp_worker_progress(worker()) == 0) backoff.pause();
    }
    return status;
}

Transport::Handle UcxTransport::start_send(Envelope to, std::span<const std::byte> bytes) {
    return to_handle(ucp_tag_send_nbx(endpoint(to.rank), bytes.data(), bytes.size(),
                                      make_ucp_tag(to.channel, comm_.rank(), to.tag), &no_parameters));
}

Transport::Handle UcxTransport::start_synchronous_send(Envelope to, std::span<const std::byte> bytes) {
    return to_handle(ucp_tag_send_sync_nbx(endpoint(to.rank), bytes.data(), bytes.size(),
                                           make_ucp_tag(to.channel, comm_.rank(), to.tag), &no_parameters));
}

Transport::Handle UcxTransport::start_receive(Envelope from, std::span<std::byte> buffer) {
    return post_receive(from, buffer, force_request);
}

Transport::Handle UcxTransport::post_receive(Envelope from, std::span<std::byte> buffer,
                                             const ucp_request_param_t& parameters) {
    const ucp_tag_t wildcard_bits = (from.rank == any_source ? rank_bits : 0) | (from.tag == any_tag ? tag_bits : 0);
    return to_handle(ucp_tag_recv_nbx(worker(), buffer.data(), buffer.size(),
                                      make_ucp_tag(from.channel, from.rank, from.tag), ~wildcard_bits, &parameters));
}

bool UcxTransport::test_send(Handle handle) {
    void* const request = to_request(handle);
    if (request == nullptr) return true;
    const ucs_status_t status = ucp_request_check_status(request);
    if (status == UCS_INPROGRESS) {
        ucp_worker_progress(worker());
        return false;
    }
    ucp_request_free(request);
    check_ucx(status);
    return true;
}

std::optional<ReceiveInfo> UcxTransport::test_receive(Handle handle) {
    ucp_tag_recv_info_t info;
    const ucs_status_t status = ucp_tag_recv_request_test(to_request(handle), &info);
    if (status == UCS_INPROGRESS) {
        ucp_worker_progress(worker());
        return std::nullopt;
    }
    ucp_request_free(to_request(handle));
    return to_receive_info(status, info);
}

void UcxTransport::wait_sends(std::span<const Handle> handles, std::size_t& next) {
    for (const std::size_t end = std::min(next + max_batch_size, handles.size()); next < end;) {
        if (const Handle handle = handles[next++]; handle != 0) wait_for_send(handle);
    }
}

void UcxTransport::test_receives(std::span<const Handle> handles, std::size_t& next, std::size_t* lengths) {
    for (const std::size_t end = std::min(next + max_batch_size, handles.size()); next < end;) {
        // `next` advances before the call, since a receive that throws also invalidates its handle.
        const std::optional<ReceiveInfo> info = UcxTransport::test_receive(handles[next++]);
        if (!info) {
            --next;
            return;
        }
        *lengths++ = info->bytes;
    }
}

std::optional<ReceiveInfo> UcxTransport::cancel_receive(Handle handle) {
    ucp_request_cancel(worker(), to_request(handle));
    ucp_tag_recv_info_t info;
    const ucs_status_t status = wait_for_receive(to_request(handle), info);
    ucp_request_free(to_request(handle));
    if (status == UCS_ERR_CANCELED) return std::nullopt;
    return to_receive_info(status, info);
}

bool UcxTransport::try_cancel_receive(Handle handle) {
    ucp_request_cancel(worker(), to_request(handle));
    if (ucp_request_check_status(to_request(handle)) != UCS_ERR_CANCELED) return false;
    ucp_request_free(to_request(handle));
    return true;
}

std::size_t UcxTransport::get_segment_bytes(int rank) const { return is_same_host_[rank] ? segment_bytes : 0; }

}  // namespace mpisafe::typed
