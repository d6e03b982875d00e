#include "tests/differential/generator/context.hpp"

#include <chrono>
#include <thread>

namespace differential {

Context::Context(MPI_Comm communicator, std::uint64_t seed, std::string file_prefix)
    : comm(communicator), shared_random(seed), local_random(seed), file_prefix(std::move(file_prefix)) {
    CALL(MPI_Comm_rank, comm, &rank);
    CALL(MPI_Comm_size, comm, &size);
    local_random = Random(shared_random.next() + rank);
}

Context Context::create_child(MPI_Comm communicator) {
    Context child(communicator, shared_random.next(), file_prefix);
    child.pause_countdown = std::exchange(pause_countdown, -1);
    return child;
}

MPI_Comm Context::duplicate_communicator() const {
    MPI_Comm duplicate = MPI_COMM_NULL;
    CALL(MPI_Comm_dup, comm, &duplicate);
    return duplicate;
}

void Context::inject_delay() {
    if (pause_countdown >= 0 && pause_countdown-- == 0) {
        std::this_thread::sleep_for(std::chrono::milliseconds(local_random.draw_between(1200, 2500)));
    } else if (local_random.draw_one_in(6)) {
        std::this_thread::sleep_for(std::chrono::microseconds(local_random.draw_below(500)));
    }
}

bool has_thread_multiple() {
    int level = MPI_THREAD_SINGLE;
    CALL(MPI_Query_thread, &level);
    return level == MPI_THREAD_MULTIPLE;
}

void flush_buffered_sends() {
    void* buffer = nullptr;
    int byte_count = 0;
    CALL(MPI_Buffer_detach, &buffer, &byte_count);
    CALL(MPI_Buffer_attach, buffer, byte_count);
}

}  // namespace differential
