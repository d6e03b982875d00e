#include "conformance/runner/run.hpp"

#include <unistd.h>

namespace mpisafe::conformance {

Run::Run(const Case& entry, MPI_Comm control, std::string scratch_directory)
    : case_(entry), control_(control), scratch_directory_(std::move(scratch_directory)) {
    CALL(MPI_Comm_rank, control_, &rank_);
    CALL(MPI_Comm_dup, control_, &comm_);
    adopt_comm(comm_);
}

Buffer& Run::make_buffer(std::vector<Block> blocks) { return buffers_.emplace_back(std::move(blocks)); }

Buffer& Run::make_buffer(const TypeFactory& type, int count) { return make_buffer({Block{type(*this), count}}); }

Buffer& Run::make_filled_buffer(const TypeFactory& type, int count, int seed) {
    Buffer& buffer = make_buffer(type, count);
    buffer.fill(make_pattern(seed));
    return buffer;
}

MPI_Comm Run::adopt_comm(MPI_Comm newcomm) {
    if (newcomm == MPI_COMM_NULL) return newcomm;
    CALL(MPI_Comm_set_errhandler, newcomm, case_.fatal_errors ? MPI_ERRORS_ARE_FATAL : MPI_ERRORS_RETURN);
    add_cleanup([newcomm]() mutable { CALL(MPI_Comm_free, &newcomm); });
    return newcomm;
}

void Run::add_cleanup(std::function<void()> cleanup) { cleanups_.push_back(std::move(cleanup)); }

void Run::mark_ready() const { event_log::record("ready"); }

void Run::send_signal(int dest) const { CALL(MPI_Send, nullptr, 0, MPI_INT, dest, 0, control_); }

void Run::wait_for_signal(int source) const {
    CALL(MPI_Recv, nullptr, 0, MPI_INT, source, 0, control_, MPI_STATUS_IGNORE);
}

void Run::delay_with_progress() const {
    for (int step = 0; step < 4; ++step) {
        usleep(250);
        int found = 0;
        CALL(MPI_Iprobe, MPI_ANY_SOURCE, 1, control_, &found, MPI_STATUS_IGNORE);
    }
}

void Run::expect(bool condition, const std::string& failure_message) const {
    if (!condition && event_log::get_error_count() == initial_error_count_) event_log::record("wrong", failure_message);
}

void Run::finish() {
    if (finished_) return;
    finished_ = true;
    for (Buffer& buffer : buffers_) {
        buffer.check_guards();
        if (is_erroneous()) buffer.release_pages();
    }
    // A leak case still cleans up, so that a checker reports only the intended leak.
    if (is_erroneous() && !case_.leaks) return;
    for (auto cleanup = cleanups_.rbegin(); cleanup != cleanups_.rend(); ++cleanup) (*cleanup)();
}

}  // namespace mpisafe::conformance
