// one-sided/...: rank 0 accesses the window of rank rank_count / 2 under a lock, and flushes after each batch of calls.
#include <algorithm>

#include "bench/messages/payload.hpp"
#include "bench/mpi/introspection.hpp"
#include "bench/mpi/workload.hpp"

namespace mpisafe::bench {
namespace {

enum class RmaCall { put, get, accumulate };

class OneSidedWorkload final : public Workload {
public:
    OneSidedWorkload(RmaCall call, int calls_per_flush, int bytes, int rank, int rank_count)
        : call_(call),
          calls_per_flush_(calls_per_flush),
          rank_(rank),
          target_(rank_count / 2),
          count_(bytes / static_cast<int>(sizeof(Word))),
          origin_buffer_(static_cast<std::size_t>(count_) * calls_per_flush) {
        // Created through the layer, which must track the window. MPICH 4.0 computes a wrong base address for windows
        // whose size is not a multiple of 16.
        constexpr MPI_Aint alignment = 64;
        const auto buffer_bytes = static_cast<MPI_Aint>(origin_buffer_.get_words().size_bytes());
        MPI_Win_allocate((buffer_bytes + alignment - 1) / alignment * alignment, sizeof(Word), MPI_INFO_NULL,
                         MPI_COMM_WORLD, &window_base_, &window_);
        MPI_Win_lock_all(0, window_);
    }
    OneSidedWorkload(const OneSidedWorkload&) = delete;
    OneSidedWorkload& operator=(const OneSidedWorkload&) = delete;

    ~OneSidedWorkload() override {
        MPI_Win_unlock_all(window_);
        MPI_Win_free(&window_);
    }

    void run_steps(const Calls& mpi, int /*first_step*/, int step_count) override {
        const Entry<MPI_Put, PMPI_Put> put = mpi.wrapped;
        const Entry<MPI_Get, PMPI_Get> get = mpi.wrapped;
        const Entry<MPI_Accumulate, PMPI_Accumulate> accumulate = mpi.wrapped;
        const Entry<MPI_Win_flush, PMPI_Win_flush> flush = mpi.wrapped;
        for (int step = 0; rank_ == 0 && step < step_count; ++step) {
            for (MPI_Aint offset = 0; offset < std::ssize(origin_buffer_.get_words()); offset += count_) {
                Word* const words = origin_buffer_.data() + offset;
                if (call_ == RmaCall::put) {
                    put(words, count_, MPI_INT, target_, offset, count_, MPI_INT, window_);
                } else if (call_ == RmaCall::get) {
                    get(words, count_, MPI_INT, target_, offset, count_, MPI_INT, window_);
                } else {
                    accumulate(words, count_, MPI_INT, target_, offset, count_, MPI_INT, MPI_MAX, window_);
                }
            }
            flush(target_, window_);
        }
        // Some libraries make progress only while the target is inside MPI.
        PMPI_Barrier(MPI_COMM_WORLD);
    }

    void poison_buffers() override {
        const std::span<Word> words = get_local_words();
        for (std::size_t i = 0; i < words.size(); ++i)
            words[i] = is_receiver() ? poison_word : compute_payload_word(0, i);
        PMPI_Win_sync(window_);
    }

    [[nodiscard]] bool is_payload_valid(int /*last_step*/) const override {
        PMPI_Win_sync(window_);
        std::size_t index = 0;
        return !is_receiver() || std::ranges::all_of(get_local_words(), [&](Word word) {
            return word == compute_payload_word(0, index++);
        });
    }

    [[nodiscard]] bool has_safe_variant() const override { return is_wrapped("MPI_Put"); }
    [[nodiscard]] int get_messages_per_step() const override { return calls_per_flush_; }

private:
    [[nodiscard]] bool is_receiver() const { return rank_ == (call_ == RmaCall::get ? 0 : target_); }
    [[nodiscard]] std::span<Word> get_local_words() const {
        return {rank_ == 0 ? origin_buffer_.data() : window_base_, origin_buffer_.get_words().size()};
    }

    RmaCall call_;
    int calls_per_flush_;
    int rank_;
    int target_;
    int count_;
    Buffer origin_buffer_;
    Word* window_base_ = nullptr;
    MPI_Win window_ = MPI_WIN_NULL;
};

std::vector<BenchmarkDescriptor> describe_one_sided() {
    using enum RmaCall;
    std::vector<BenchmarkDescriptor> descriptors;
    for (const auto& [call, name] : {std::pair{put, "put"}, {get, "get"}, {accumulate, "accumulate"}}) {
        for (const int window : {1, 64}) {
            descriptors.push_back({.id = std::string("one-sided/") + name + "/basic/window:" + std::to_string(window),
                                   .family = "one-sided",
                                   .operation = name,
                                   .window = window,
                                   .sizes = {8, 4 * kib, 64 * kib},
                                   .tags = {{tags::quick, {8}}},
                                   .factory = make_factory<OneSidedWorkload>(call, window)});
        }
    }
    return descriptors;
}

const bool one_sided_registered = register_benchmarks(30, describe_one_sided());

}  // namespace
}  // namespace mpisafe::bench
