// Provides temporary MPI_PACKED storage for a message.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>

namespace mpisafe {

// Host memory of any size, with a datatype chosen so that the count fits an int.
class PackedBuffer {
public:
    explicit PackedBuffer(std::uint64_t bytes);
    ~PackedBuffer();
    PackedBuffer(const PackedBuffer&) = delete;
    PackedBuffer& operator=(const PackedBuffer&) = delete;

    // The library performs the copy, so `buffer` may be in any memory that it supports.
    int fill_from(const void* buffer, MPI_Count count, MPI_Datatype type) const;

    void* data() const { return memory_.get(); }
    int count() const { return count_; }
    MPI_Datatype type() const { return type_; }

private:
    std::unique_ptr<char[]> memory_;
    int count_ = 1;
    MPI_Datatype type_ = MPI_PACKED;
};

}  // namespace mpisafe
