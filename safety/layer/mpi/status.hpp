// Provides accessors for MPI_Status and error codes.
#pragma once

#include <mpi.h>

#include <cstdint>

namespace mpisafe {

// Called for every message, so it reads `status` directly where the layout is known.
inline std::uint64_t get_received_bytes(const MPI_Status& status) {
#if defined(OPEN_MPI) && !defined(MPI_ABI_VERSION)
    return status._ucount;
#elif defined(MPICH) && !defined(MPI_ABI_VERSION)
    return std::uint64_t{static_cast<unsigned>(status.count_hi_and_cancelled) >> 1} << 32 |
           static_cast<unsigned>(status.count_lo);
#else
    MPI_Count bytes = 0;
    PMPI_Get_elements_x(&status, MPI_BYTE, &bytes);
    return bytes;
#endif
}

inline bool was_cancelled(const MPI_Status& status) {
    int cancelled = 0;
    PMPI_Test_cancelled(&status, &cancelled);
    return cancelled != 0;
}

inline int get_error_class(int code) {
    int error_class = MPI_ERR_OTHER;
    PMPI_Error_class(code, &error_class);
    return error_class;
}

// The program's status, or a local status for MPI_STATUS_IGNORE. Restores MPI_ERROR, which single-request calls must
// not change.
class ScopedStatus {
public:
    explicit ScopedStatus(MPI_Status* status)
        : status_(status == MPI_STATUS_IGNORE ? &own_ : status),
          error_(status == MPI_STATUS_IGNORE ? 0 : status->MPI_ERROR) {}
    ~ScopedStatus() { status_->MPI_ERROR = error_; }
    ScopedStatus(const ScopedStatus&) = delete;
    ScopedStatus& operator=(const ScopedStatus&) = delete;

    MPI_Status& operator*() const { return *status_; }

private:
    MPI_Status own_;
    MPI_Status* status_;
    int error_;
};

}  // namespace mpisafe
