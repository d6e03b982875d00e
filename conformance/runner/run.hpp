// The execution of one case on one rank: its communicator, buffers and cleanup actions.
#pragma once

#include <list>
#include <memory>

#include "conformance/runner/buffer.hpp"
#include "conformance/runner/calls.hpp"
#include "conformance/runner/catalog.hpp"

namespace mpisafe::conformance {

class Run {
public:
    // `control` carries the signals that order the ranks' steps. Cases create their files in `scratch_directory`.
    Run(const Case& entry, MPI_Comm control, std::string scratch_directory);

    int rank() const { return rank_; }
    int size() const { return case_.ranks; }
    bool is_last_rank() const { return rank_ == size() - 1; }
    // False in a legal case, including the control case of an erroneous one.
    bool is_erroneous() const { return !case_.is_legal(); }
    // A duplicate of the world that only this case uses.
    MPI_Comm comm() const { return comm_; }
    const std::string& scratch_directory() const { return scratch_directory_; }

    Buffer& make_buffer(std::vector<Block> blocks);
    Buffer& make_buffer(const TypeFactory& type, int count);
    Buffer& make_filled_buffer(const TypeFactory& type, int count, int seed);
    // Takes ownership of `newcomm`, and sets the case's error handler on it.
    MPI_Comm adopt_comm(MPI_Comm newcomm);
    // Stores `value` for as long as MPI may access it.
    template <class T>
    T& keep_alive(T value) {
        const auto object = std::make_shared<T>(std::move(value));
        kept_objects_.push_back(object);
        return *object;
    }
    // Runs `cleanup` at the end of a legal case. An erroneous case frees nothing, since a later case could reuse a
    // handle and receive its stray messages.
    void add_cleanup(std::function<void()> cleanup);

    // Logs that setup is complete on this rank, so that the harness treats a long wait from now on as a hang.
    void mark_ready() const;
    void send_signal(int dest) const;
    void wait_for_signal(int source) const;
    // Waits 1 ms while MPI makes progress, so that a peer that has signaled can enter its blocking call.
    void delay_with_progress() const;
    // Records a `wrong` event if `condition` is false, unless an MPI call has failed on this rank.
    void expect(bool condition, const std::string& failure_message) const;

    // Checks the guards and cleans up. The body of a case that calls MPI_Finalize calls this first.
    void finish();

private:
    const Case& case_;
    MPI_Comm control_;
    std::string scratch_directory_;
    int initial_error_count_ = event_log::get_error_count();
    int rank_ = 0;
    MPI_Comm comm_ = MPI_COMM_NULL;
    bool finished_ = false;
    std::list<Buffer> buffers_;
    std::vector<std::shared_ptr<void>> kept_objects_;
    std::vector<std::function<void()>> cleanups_;
};

}  // namespace mpisafe::conformance
