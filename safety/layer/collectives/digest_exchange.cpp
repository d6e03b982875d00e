#include "safety/layer/collectives/digest_exchange.hpp"

#include <cstring>

#include "safety/layer/runtime/lock.hpp"

namespace mpisafe {
namespace {

constinit MPI_Datatype digest_type{};
constinit MPI_Op digest_join_op{};

// NOLINTNEXTLINE(readability-non-const-parameter): the type is MPI's
void join_digests(void* input, void* total, int* count, MPI_Datatype* /*type*/) {
    for (std::size_t offset = 0; offset < *count * sizeof(ArgumentDigest); offset += sizeof(ArgumentDigest)) {
        ArgumentDigest accumulated;  // copied, since the library's buffers may be unaligned
        ArgumentDigest operand;
        std::memcpy(&accumulated, static_cast<char*>(total) + offset, sizeof accumulated);
        std::memcpy(&operand, static_cast<char*>(input) + offset, sizeof operand);
        accumulated.join(operand);
        std::memcpy(static_cast<char*>(total) + offset, &accumulated, sizeof accumulated);
    }
}

}  // namespace

void create_digest_reduction() {
    PMPI_Type_contiguous(sizeof(ArgumentDigest), MPI_BYTE, &digest_type);
    PMPI_Type_commit(&digest_type);
    PMPI_Op_create(join_digests, 1, &digest_join_op);
}

void free_digest_reduction() {
    PMPI_Type_free(&digest_type);
    PMPI_Op_free(&digest_join_op);
}

// Nonblocking even for a blocking collective, because an erroneous rank may have called the other form.
[[gnu::noinline]] void DigestExchange::start_reduction() {
    PMPI_Iallreduce(MPI_IN_PLACE, &total_packet_.vote, 1, digest_type, digest_join_op,
                    communicator_.inter ? context_.merged : communicator_.handle, &reduction_);
}

[[gnu::noinline]] bool DigestExchange::test_reduction() {
    int done = 0;
    poll_unlocked([&] { return PMPI_Test(&reduction_, &done, MPI_STATUS_IGNORE); });
    return done != 0;
}

[[gnu::noinline]] bool DigestExchange::has_sent_digests() {
    while (!unsent_.empty() && unsent_.back().first->has_sent(unsent_.back().second)) unsent_.pop_back();
    return unsent_.empty();
}

// Window and file contexts have no MPI_Comm for MPI_Iallreduce, so digests are combined by the dissemination algorithm:
// in round k, rank r sends its partial total to (r + 2^k) mod size. Some digests are joined twice, which is harmless in
// a call without data.
[[gnu::noinline]] void DigestExchange::send_next_round() {
    send(communicator_.peer(static_cast<int>((communicator_.rank + distance_) % communicator_.size)), total_packet_);
}

[[gnu::noinline]] bool DigestExchange::test_dissemination() {
    const int size = communicator_.size;
    while (distance_ < size) {
        if (!communicator_.peer(static_cast<int>((communicator_.rank - distance_ + size) % size))
                 .try_add_digest(total_packet_))
            return false;
        if ((distance_ *= 2) < size) send_next_round();
    }
    return true;
}

}  // namespace mpisafe
