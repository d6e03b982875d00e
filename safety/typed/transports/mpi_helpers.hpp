// MPI helpers shared by the transports and the collectives.
#pragma once

#include <mpi.h>

#include <vector>

namespace mpisafe::typed::detail {

[[noreturn]] void throw_mpi_error(int code);

inline void check_mpi(int code) {
    if (code != MPI_SUCCESS) [[unlikely]]
        throw_mpi_error(code);
}

bool test_request(MPI_Request& request);

// A duplicate of a communicator, with MPI_ERRORS_RETURN, whose messages cannot match the program's.
class PrivateComm {
public:
    explicit PrivateComm(MPI_Comm original);
    PrivateComm(const PrivateComm&) = delete;
    PrivateComm& operator=(const PrivateComm&) = delete;
    ~PrivateComm();

    [[nodiscard]] MPI_Comm get() const { return comm_; }
    [[nodiscard]] int rank() const { return rank_; }
    [[nodiscard]] int size() const { return size_; }

private:
    MPI_Comm comm_ = MPI_COMM_NULL;
    int rank_ = 0;
    int size_ = 0;
};

// For each rank of `comm`, whether it runs on this host. All false if MPISAFE_SHARED_MEMORY is off. Collective.
std::vector<bool> find_same_host_ranks(const PrivateComm& comm);

}  // namespace mpisafe::typed::detail
