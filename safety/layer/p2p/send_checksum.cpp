#include "safety/layer/p2p/send_checksum.hpp"

#include <string_view>

#include "safety/layer/runtime/packed_buffer.hpp"

namespace mpisafe {

Checksum::Checksum(const void* buffer, MPI_Count count, MPI_Datatype type, std::uint64_t bytes)
    : buffer_(buffer), count_(count), bytes_(bytes) {
    // The program may free its own type, and a duplicate would run its attribute callbacks.
    PMPI_Type_contiguous(1, type, &type_);
    PMPI_Type_commit(&type_);
}

std::size_t Checksum::compute() const {
    const PackedBuffer copy(bytes_);
    copy.fill_from(buffer_, count_, type_);
    return std::hash<std::string_view>{}({static_cast<const char*>(copy.data()), bytes_});
}

}  // namespace mpisafe
