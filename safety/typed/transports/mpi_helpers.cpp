#include "safety/typed/transports/mpi_helpers.hpp"

#include <array>
#include <stdexcept>
#include <string_view>

#include "safety/core/config/env_bool.hpp"
#include "safety/typed/base/error.hpp"
#include "safety/typed/engine/progress.hpp"

namespace mpisafe::typed::detail {
namespace {

bool is_shared_memory_enabled() try {
    return read_env_bool("MPISAFE_SHARED_MEMORY", true);
} catch (const std::invalid_argument& error) {
    throw Error(Fault::invalid_argument, error.what());
}

}  // namespace

void throw_mpi_error(int code) {
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(code, text.data(), &length);
    throw Error(Fault::transport, std::string("MPI failed: ") + text.data());
}

bool test_request(MPI_Request& request) {
    int done = 0;
    check_mpi(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
    return done != 0;
}

PrivateComm::PrivateComm(MPI_Comm original) {
    int is_initialized = 0;
    int is_finalized = 0;
    MPI_Initialized(&is_initialized);
    MPI_Finalized(&is_finalized);
    if (is_initialized == 0 || is_finalized != 0) {
        throw Error(Fault::invalid_argument, "a communicator can be created only between MPI_Init and MPI_Finalize");
    }
    int is_inter = 0;
    if (original != MPI_COMM_NULL) check_mpi(MPI_Comm_test_inter(original, &is_inter));
    if (original == MPI_COMM_NULL || is_inter != 0) {
        throw Error(Fault::invalid_argument,
                    "comm must be an intracommunicator, not MPI_COMM_NULL or an intercommunicator");
    }
    // MPI_Comm_dup blocks without progressing this thread's other communicators, which a peer may be waiting on. So all
    // ranks first enter a non-blocking barrier.
    MPI_Request barrier = MPI_REQUEST_NULL;
    check_mpi(MPI_Ibarrier(original, &barrier));
    Progress::get_for_this_thread()->wait_until([&] { return test_request(barrier); });
    check_mpi(MPI_Comm_dup(original, &comm_));
    MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
    MPI_Comm_rank(comm_, &rank_);
    MPI_Comm_size(comm_, &size_);
}

PrivateComm::~PrivateComm() { MPI_Comm_free(&comm_); }

std::vector<bool> find_same_host_ranks(const PrivateComm& comm) {
    std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
    int length = 0;
    check_mpi(MPI_Get_processor_name(name.data(), &length));
    const std::uint64_t local_host = std::hash<std::string_view>()(name.data());
    std::vector<std::uint64_t> host_hashes(comm.size());
    check_mpi(MPI_Allgather(&local_host, 1, MPI_UINT64_T, host_hashes.data(), 1, MPI_UINT64_T, comm.get()));
    const bool is_enabled = is_shared_memory_enabled();
    std::vector<bool> is_same_host(host_hashes.size());
    for (std::size_t rank = 0; rank < host_hashes.size(); ++rank)
        is_same_host[rank] = is_enabled && host_hashes[rank] == local_host;
    return is_same_host;
}

}  // namespace mpisafe::typed::detail
