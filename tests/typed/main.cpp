#include <dlfcn.h>

#include <cstdlib>

#include "tests/typed/fixture.hpp"

namespace typed_test {

std::size_t max_allocation_bytes = 0;
long mpi_send_count = 0;

INSTANTIATE_TEST_SUITE_P(mpi, Transports, testing::Values("mpi"));
#if MPISAFE_HAS_UCX
INSTANTIATE_TEST_SUITE_P(ucx, Transports, testing::Values("ucx"));
#endif

// Counts the call, and forwards it to the layer or the library.
template <class... Arguments>
int count_and_forward(const char* name, Arguments... arguments) {
    ++mpi_send_count;
    return reinterpret_cast<int (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

}  // namespace typed_test

int MPI_Send(const void* data, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm) {
    return typed_test::count_and_forward("MPI_Send", data, count, type, dest, tag, comm);
}

int MPI_Isend(const void* data, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm, MPI_Request* request) {
    return typed_test::count_and_forward("MPI_Isend", data, count, type, dest, tag, comm, request);
}

#ifndef __SANITIZE_ADDRESS__
void* operator new(std::size_t bytes) {
    typed_test::max_allocation_bytes = std::max(typed_test::max_allocation_bytes, bytes);
    if (void* memory = std::malloc(bytes)) return memory;
    throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
#endif

int main(int argc, char** argv) {
    using namespace typed_test;
    testing::InitGoogleTest(&argc, argv);
    if (argc == 2) {  // the termination scenarios of test_ranks.py
        const std::string scenario = argv[1];
        if (scenario == "outlive-finalize") {
            MPI_Init(&argc, &argv);
            MpiCommunicator world;
            Request pending_send = world.isend(make_sequence(100'000), 0);
            Request unmatched = world.ireceive<int>(0, 1);
            MPI_Finalize();
            return pending_send.wait() == make_sequence(100'000) &&
                           contains(expect_error(Fault::closed, [&] { unmatched.wait(); }), "closed")
                       ? 0
                       : 1;
        }
        return run(argc, argv, [&](MpiCommunicator& world) {
            if (scenario != "throw") return world.rank() == 0 ? 0 : std::stoi(scenario) + world.rank() - 1;
            if (world.rank() == 0) world.send(1.5F, 1);
            return world.receive<int>(world.rank() == 1 ? 0 : 1);
        });
    }
    MPI_Init(&argc, &argv);
    const int status = RUN_ALL_TESTS();
    MPI_Finalize();
    return status;
}
