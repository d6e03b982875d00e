#include "safety/typed/api/mpi_communicator.hpp"

#include <numeric>

#include "safety/typed/collectives/argument_check.hpp"
#include "safety/typed/engine/engine.hpp"
#include "safety/typed/transports/mpi_transport.hpp"

namespace mpisafe::typed {
namespace {

using detail::CollectiveCall;

constexpr std::size_t max_mpi_count = std::numeric_limits<int>::max();

// Splits `count` elements into chunks whose size in bytes fits an int, and calls transfer(byte_offset, count) for each.
template <class Transfer>
void for_each_chunk(std::size_t count, std::size_t element_bytes, Transfer transfer) {
    const std::size_t max_chunk_count = max_mpi_count / element_bytes;
    for (std::size_t done = 0; done < count; done += max_chunk_count) {
        detail::check_mpi(transfer(done * element_bytes, static_cast<int>(std::min(max_chunk_count, count - done))));
    }
}

std::span<const std::byte> encode(const detail::SendBuffer& send_buffer, detail::ScratchBuffer& scratch) {
    if (send_buffer.encode == nullptr) return send_buffer.as_bytes();
    detail::Writer writer(scratch);
    send_buffer.encode(send_buffer.elements, send_buffer.count, writer);
    return writer.written();
}

std::vector<int> compute_displacements(const std::vector<int>& lengths) {
    std::vector<int> offsets(lengths.size());
    std::exclusive_scan(lengths.begin(), lengths.end(), offsets.begin(), 0);
    return offsets;
}

MPI_Op get_mpi_op(Reduction reduction) {
    const std::array<MPI_Op, 9> operations{MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_LAND,
                                           MPI_LOR, MPI_BAND, MPI_BOR, MPI_BXOR};
    return operations.at(static_cast<std::size_t>(reduction));
}

}  // namespace

MpiCommunicator::MpiCommunicator(MPI_Comm comm, Limits limits)
    : Communicator(std::make_unique<MpiTransport>(comm), limits),
      collective_comm_(static_cast<MpiTransport&>(*engine().context().transport).get_comm(Channel::control)) {}

detail::CheckedSizes MpiCommunicator::check_arguments(const detail::CollectiveArguments& arguments) {
    return detail::check_collective_arguments(arguments, engine().context(), collective_comm_);
}

void MpiCommunicator::barrier() { check_arguments({.call = CollectiveCall::barrier}); }

void MpiCommunicator::broadcast_erased(const detail::SendBuffer& send_buffer,
                                       const detail::ReceiveBuffer& receive_buffer, int root) {
    const bool is_root = rank() == root;
    const bool flat = send_buffer.encode == nullptr;
    detail::ScratchBuffer scratch;
    const std::span sent = is_root ? encode(send_buffer, scratch) : std::span<const std::byte>();
    detail::CollectiveArguments arguments{.call = CollectiveCall::broadcast, .type = send_buffer.type, .root = root};
    if (is_root || receive_buffer.resize == nullptr) arguments.count = send_buffer.count;
    // The count determines a flat message's size, so a nonzero `bytes` only signals that some rank allocates and the
    // limit applies.
    arguments.bytes = flat ? (arguments.count ? 0 : 1) : sent.size();
    const detail::CheckedSizes checked = check_arguments(arguments);
    const std::size_t bytes = flat ? checked.count * send_buffer.type->object_bytes : checked.bytes;
    if (checked.bytes != 0) detail::require_within_limit(bytes, checked.limit);

    if (!flat) scratch.reserve(bytes);
    std::byte* const data = flat ? receive_buffer.resize_for(checked.count) : scratch.data();
    for_each_chunk(bytes, 1, [&](std::size_t start, int count) {
        return MPI_Bcast(data + start, count, MPI_BYTE, root, collective_comm_);
    });
    if (flat || is_root) return;
    detail::Reader reader({data, bytes}, engine().context().limits.message_bytes);
    receive_buffer.decode_message(checked.count, reader);
}

void MpiCommunicator::scatter_erased(const detail::SendBuffer& parts, const detail::ReceiveBuffer& local, int root) {
    const bool is_root = rank() == root;
    const std::size_t stride = parts.type->object_bytes;
    detail::ScratchBuffer scratch;
    detail::Writer writer(scratch);
    std::vector<int> lengths;
    for (std::size_t part = 0; is_root && parts.encode != nullptr && part < parts.count; ++part) {
        const std::size_t before = writer.written().size();
        parts.encode(static_cast<const std::byte*>(parts.elements) + part * stride, 1, writer);
        lengths.push_back(static_cast<int>(writer.written().size() - before));
    }
    const detail::CheckedSizes checked = check_arguments({.call = CollectiveCall::scatter,
                                                          .type = parts.type,
                                                          .root = root,
                                                          .count = is_root ? parts.count : size(),
                                                          .bytes = writer.written().size()});
    // With one rank, check_arguments() has no other count to compare with.
    if (checked.count != static_cast<std::size_t>(size())) {
        throw Error(Fault::length_mismatch, "length mismatch: scatter needs one part for each rank, but got " +
                                                parts.type->definition.format(parts.count));
    }
    if (parts.encode == nullptr) {
        const int bytes = static_cast<int>(stride);
        return detail::check_mpi(
            MPI_Scatter(parts.elements, bytes, MPI_BYTE, local.elements, bytes, MPI_BYTE, root, collective_comm_));
    }
    detail::require_within_limit(checked.bytes, std::min(checked.limit, max_mpi_count));
    int length = 0;
    detail::check_mpi(MPI_Scatter(lengths.data(), 1, MPI_INT, &length, 1, MPI_INT, root, collective_comm_));
    detail::ScratchBuffer received;
    received.reserve(length);
    detail::check_mpi(MPI_Scatterv(scratch.data(), lengths.data(), compute_displacements(lengths).data(), MPI_BYTE,
                                   received.data(), length, MPI_BYTE, root, collective_comm_));
    detail::Reader reader({received.data(), static_cast<std::size_t>(length)}, engine().context().limits.message_bytes);
    local.decode_message(1, reader);
}

void MpiCommunicator::gather_erased(const detail::SendBuffer& local, const detail::ReceiveBuffer& all, int root) {
    detail::ScratchBuffer scratch;
    const std::span sent = encode(local, scratch);
    const detail::CheckedSizes checked =
        check_arguments({.call = CollectiveCall::gather, .type = local.type, .root = root, .count = 1});
    const int length = static_cast<int>(sent.size());
    if (local.encode == nullptr) {
        return detail::check_mpi(
            MPI_Gather(sent.data(), length, MPI_BYTE, all.elements, length, MPI_BYTE, root, collective_comm_));
    }
    std::uint64_t total = sent.size();
    detail::check_mpi(MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_UINT64_T, MPI_SUM, collective_comm_));
    detail::require_within_limit(total, std::min(checked.limit, max_mpi_count));
    std::vector<int> lengths(all.count);
    detail::check_mpi(MPI_Gather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, root, collective_comm_));
    detail::ScratchBuffer received;
    if (rank() == root) received.reserve(total);
    detail::check_mpi(MPI_Gatherv(sent.data(), length, MPI_BYTE, received.data(), lengths.data(),
                                  compute_displacements(lengths).data(), MPI_BYTE, root, collective_comm_));
    if (rank() != root) return;
    detail::Reader reader({received.data(), total}, engine().context().limits.message_bytes);
    all.decode_message(all.count, reader);
}

void MpiCommunicator::allreduce_erased(const detail::ReceiveBuffer& buffer, MPI_Datatype type, Reduction reduction) {
    check_arguments(
        {.call = CollectiveCall::allreduce, .type = buffer.type, .reduction = reduction, .count = buffer.count});
    std::byte* const elements = buffer.resize_for(buffer.count);
    for_each_chunk(buffer.count, buffer.type->object_bytes, [&](std::size_t start, int count) {
        return MPI_Allreduce(MPI_IN_PLACE, elements + start, count, type, get_mpi_op(reduction), collective_comm_);
    });
}

int MpiCommunicator::agree_exit_status(int local_status) {
    // The operating system keeps only the low byte, which would turn 256 into success.
    const std::size_t status = local_status >= 0 && local_status <= 255 ? local_status : 255;
    // The argument check reduces `bytes` with MPI_MAX, and this encoding gives the lowest failing rank the maximum.
    const std::size_t ranked_status = status == 0 ? 0 : static_cast<std::size_t>(size() - rank()) * 256 + status;
    for (;;) {
        try {
            return static_cast<int>(
                check_arguments({.call = CollectiveCall::exit_status, .bytes = ranked_status}).bytes % 256);
        } catch (const Error& error) {
            if (error.fault() != Fault::collective_mismatch) throw;
        }
    }
}

}  // namespace mpisafe::typed
