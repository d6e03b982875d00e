#include "safety/typed/transports/mpi_transport.hpp"

#include <algorithm>

namespace mpisafe::typed {
namespace {

using detail::check_mpi;

// MPI_Request is a pointer in some libraries and an integer in others; only a C-style cast converts both.
Transport::Handle to_handle(MPI_Request request) { return (Transport::Handle)request; }
MPI_Request to_request(Transport::Handle handle) { return (MPI_Request)handle; }

// Requests are completed in batches, since each MPI_Test in MPICH polls the network, even for a complete request.
struct RequestBatch {
    explicit RequestBatch(std::span<const Transport::Handle> handles)
        : count(static_cast<int>(std::min(handles.size(), Transport::max_batch_size))) {
        std::ranges::transform(handles.first(count), requests.begin(), to_request);
    }

    int count;
    std::array<MPI_Request, Transport::max_batch_size> requests;
};

int get_mpi_source(Envelope from) { return from.rank == any_source ? MPI_ANY_SOURCE : from.rank; }
int get_mpi_tag(Envelope from) { return from.tag == any_tag ? MPI_ANY_TAG : from.tag; }
int get_mpi_count(std::span<const std::byte> bytes) { return static_cast<int>(bytes.size()); }

// MPI_Get_count adds measurable latency, so it is used only if the layout of MPI_Status is unknown.
ReceiveInfo to_receive_info(const MPI_Status& status) {
#if defined(OPEN_MPI) && !defined(MPI_ABI_VERSION)
    const std::size_t bytes = status._ucount;
#elif defined(MPICH) && !defined(MPI_ABI_VERSION)
    const int bytes = status.count_lo;
#else
    int bytes = 0;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
#endif
    return {status.MPI_SOURCE, status.MPI_TAG, static_cast<std::size_t>(bytes)};
}

// Just below the library's eager limit for shared memory.
#ifdef OPEN_MPI
constexpr std::size_t eager_bytes = 4000;
#else
constexpr std::size_t eager_bytes = 8000;
#endif

}  // namespace

MpiTransport::MpiTransport(MPI_Comm comm)
    : channels_{detail::PrivateComm(comm), detail::PrivateComm(comm), detail::PrivateComm(comm)} {}

void MpiTransport::send(Envelope to, std::span<const std::byte> bytes) {
    check_mpi(MPI_Send(bytes.data(), get_mpi_count(bytes), MPI_BYTE, to.rank, to.tag, get_comm(to.channel)));
}

ReceiveInfo MpiTransport::receive(Envelope from, std::span<std::byte> buffer) {
    MPI_Status status;
    check_mpi(MPI_Recv(buffer.data(), get_mpi_count(buffer), MPI_BYTE, get_mpi_source(from), get_mpi_tag(from),
                       get_comm(from.channel), &status));
    return to_receive_info(status);
}

Transport::Handle MpiTransport::start_send(Envelope to, std::span<const std::byte> bytes) {
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Isend(bytes.data(), get_mpi_count(bytes), MPI_BYTE, to.rank, to.tag, get_comm(to.channel), &request));
    return to_handle(request);
}

Transport::Handle MpiTransport::start_synchronous_send(Envelope to, std::span<const std::byte> bytes) {
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(
        MPI_Issend(bytes.data(), get_mpi_count(bytes), MPI_BYTE, to.rank, to.tag, get_comm(to.channel), &request));
    return to_handle(request);
}

Transport::Handle MpiTransport::start_receive(Envelope from, std::span<std::byte> buffer) {
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Irecv(buffer.data(), get_mpi_count(buffer), MPI_BYTE, get_mpi_source(from), get_mpi_tag(from),
                        get_comm(from.channel), &request));
    return to_handle(request);
}

bool MpiTransport::test_send(Handle handle) {
    MPI_Request request = to_request(handle);
    return detail::test_request(request);
}

std::optional<ReceiveInfo> MpiTransport::test_receive(Handle handle) {
    MPI_Request request = to_request(handle);
    MPI_Status status;
    int done = 0;
    check_mpi(MPI_Test(&request, &done, &status));
    if (done == 0) return std::nullopt;
    return to_receive_info(status);
}

void MpiTransport::wait_sends(std::span<const Handle> handles, std::size_t& next) {
    RequestBatch batch(handles.subspan(next));
    next += batch.count;
    check_mpi(MPI_Waitall(batch.count, batch.requests.data(), MPI_STATUSES_IGNORE));
}

void MpiTransport::test_receives(std::span<const Handle> handles, std::size_t& next, std::size_t* lengths) {
    // Polls only the last request first: a large message needs many polls, and each MPI_Testall scans the whole batch.
    int done = 0;
    const Handle last = handles[std::min(next + max_batch_size, handles.size()) - 1];
    if (MPI_Request_get_status(to_request(last), &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0) return;
    RequestBatch batch(handles.subspan(next));
    std::array<MPI_Status, max_batch_size> statuses;
    const int code = MPI_Testall(batch.count, batch.requests.data(), &done, statuses.data());
    if (done == 0 && code == MPI_SUCCESS) return;
    next += batch.count;
    check_mpi(code);
    for (int index = 0; index < batch.count; ++index) lengths[index] = to_receive_info(statuses[index]).bytes;
}

std::optional<ReceiveInfo> MpiTransport::cancel_receive(Handle handle) {
    MPI_Request request = to_request(handle);
    MPI_Status status;
    int cancelled = 0;
    check_mpi(MPI_Cancel(&request));
    check_mpi(MPI_Wait(&request, &status));
    MPI_Test_cancelled(&status, &cancelled);
    if (cancelled != 0) return std::nullopt;
    return to_receive_info(status);
}

bool MpiTransport::try_cancel_receive(Handle handle) {
    MPI_Request request = to_request(handle);
    MPI_Status status;
    int done = 0;
    int cancelled = 0;
    check_mpi(MPI_Cancel(&request));
    check_mpi(MPI_Request_get_status(request, &done, &status));
    if (done != 0) MPI_Test_cancelled(&status, &cancelled);
    if (cancelled != 0) check_mpi(MPI_Wait(&request, MPI_STATUS_IGNORE));
    return cancelled != 0;
}

std::size_t MpiTransport::get_segment_bytes(int rank) const { return is_same_host_[rank] ? eager_bytes : 0; }

}  // namespace mpisafe::typed
