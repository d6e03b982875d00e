// Under --strict: notices a change to a send buffer while its message is in flight. Used under the Lock.
#pragma once

#include <mpi.h>

#include <cstdint>

namespace mpisafe {

class Checksum {
public:
    Checksum(const void* buffer, MPI_Count count, MPI_Datatype type, std::uint64_t bytes);
    ~Checksum() { PMPI_Type_free(&type_); }
    Checksum(const Checksum&) = delete;
    Checksum& operator=(const Checksum&) = delete;

    void take() { sum_ = compute(); }
    bool is_unchanged() const { return sum_ == compute(); }

private:
    std::size_t compute() const;

    const void* buffer_;
    MPI_Count count_;
    MPI_Datatype type_ = MPI_DATATYPE_NULL;
    std::uint64_t bytes_;
    std::size_t sum_ = 0;
};

}  // namespace mpisafe
