// A mock checking layer. It wraps the point-to-point calls and MPI_Bcast, and MOCK_LAYER selects a failure to
// inject into receives of 64 bytes: `corrupt`, `drop`, `crash`, `hang` or `slow`.
#include <mpi.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <string_view>

namespace {

bool is_injected(std::string_view failure, int count) {
    static const char* const selected = std::getenv("MOCK_LAYER");
    return count == 16 && selected != nullptr && failure == selected;
}

int receive_with_injection(void* buffer, int count, const auto& receive_into) {
    if (is_injected("crash", count)) _exit(9);
    while (is_injected("hang", count)) pause();
    if (is_injected("slow", count)) usleep(200);
    std::array<int, 32> discarded{};
    const int code = receive_into(is_injected("drop", count) ? discarded.data() : buffer);
    if (is_injected("corrupt", count)) static_cast<int*>(buffer)[count - 1] ^= 1;
    return code;
}

}  // namespace

int MPI_Recv(void* buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm, MPI_Status* status) {
    return receive_with_injection(buffer, count,
                                  [&](void* to) { return PMPI_Recv(to, count, type, source, tag, comm, status); });
}

int MPI_Irecv(void* buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm, MPI_Request* request) {
    return PMPI_Irecv(buffer, count, type, source, tag, comm, request);
}

int MPI_Bcast(void* buffer, int count, MPI_Datatype type, int root, MPI_Comm comm) {
    return PMPI_Bcast(buffer, count, type, root, comm);
}
