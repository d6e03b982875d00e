// Allocates a PackedBuffer, with a struct datatype for sizes above INT_MAX.
#include "safety/layer/runtime/packed_buffer.hpp"

#include <array>
#include <climits>

#include "safety/layer/mpi/pmpi_functions.hpp"
#include "safety/layer/mpi/quirks.hpp"
#include "safety/layer/runtime/process.hpp"

namespace mpisafe {

PackedBuffer::PackedBuffer(std::uint64_t bytes) : memory_(std::make_unique_for_overwrite<char[]>(bytes)) {
    if (bytes <= INT_MAX) {
        count_ = static_cast<int>(bytes);
        return;
    }
    constexpr int block_bytes = 1 << 30;
    MPI_Datatype block = MPI_DATATYPE_NULL;
    PMPI_Type_contiguous(block_bytes, MPI_PACKED, &block);
    const std::array lengths{static_cast<int>(bytes / block_bytes), static_cast<int>(bytes % block_bytes)};
    const std::array<MPI_Aint, 2> offsets{0, static_cast<MPI_Aint>(bytes - lengths[1])};
    const std::array<MPI_Datatype, 2> types{block, MPI_PACKED};
    PMPI_Type_create_struct(2, lengths.data(), offsets.data(), types.data(), &type_);
    PMPI_Type_commit(&type_);
    PMPI_Type_free(&block);
}

int PackedBuffer::fill_from(const void* buffer, MPI_Count count, MPI_Datatype type) const {
    return PmpiFunctions<WidestCount>::sendrecv(buffer, static_cast<WidestCount>(count), type, 0, 0, data(), count_,
                                                type_, 0, 0, process->self, MPI_STATUS_IGNORE);
}

PackedBuffer::~PackedBuffer() {
    if (type_ != MPI_PACKED) PMPI_Type_free(&type_);
}

}  // namespace mpisafe
