// collective/...: one call on MPI_COMM_WORLD per step. A nonblocking call is followed by MPI_Wait.
#include <algorithm>
#include <array>
#include <cctype>
#include <vector>

#include "bench/messages/payload.hpp"
#include "bench/mpi/introspection.hpp"
#include "bench/mpi/workload.hpp"

namespace mpisafe::bench {
namespace {

enum class Collective {
    barrier,
    bcast,
    reduce,
    allreduce,
    scatter,
    scatterv,
    gather,
    gatherv,
    allgather,
    alltoall,
    alltoallv
};
using enum Collective;

constexpr std::pair<Collective, const char*> collective_names[]{
    {barrier, "barrier"},     {bcast, "bcast"},       {reduce, "reduce"},      {allreduce, "allreduce"},
    {scatter, "scatter"},     {scatterv, "scatterv"}, {gather, "gather"},      {gatherv, "gatherv"},
    {allgather, "allgather"}, {alltoall, "alltoall"}, {alltoallv, "alltoallv"}};

struct CollectiveCalls {
    bool wrapped;
    Entry<MPI_Wait, PMPI_Wait> wait = wrapped;
    Entry<MPI_Barrier, PMPI_Barrier> barrier = wrapped;
    Entry<MPI_Ibarrier, PMPI_Ibarrier> ibarrier = wrapped;
    Entry<MPI_Bcast, PMPI_Bcast> bcast = wrapped;
    Entry<MPI_Ibcast, PMPI_Ibcast> ibcast = wrapped;
    Entry<MPI_Reduce, PMPI_Reduce> reduce = wrapped;
    Entry<MPI_Ireduce, PMPI_Ireduce> ireduce = wrapped;
    Entry<MPI_Allreduce, PMPI_Allreduce> allreduce = wrapped;
    Entry<MPI_Iallreduce, PMPI_Iallreduce> iallreduce = wrapped;
    Entry<MPI_Scatter, PMPI_Scatter> scatter = wrapped;
    Entry<MPI_Iscatter, PMPI_Iscatter> iscatter = wrapped;
    Entry<MPI_Scatterv, PMPI_Scatterv> scatterv = wrapped;
    Entry<MPI_Iscatterv, PMPI_Iscatterv> iscatterv = wrapped;
    Entry<MPI_Gather, PMPI_Gather> gather = wrapped;
    Entry<MPI_Igather, PMPI_Igather> igather = wrapped;
    Entry<MPI_Gatherv, PMPI_Gatherv> gatherv = wrapped;
    Entry<MPI_Igatherv, PMPI_Igatherv> igatherv = wrapped;
    Entry<MPI_Allgather, PMPI_Allgather> allgather = wrapped;
    Entry<MPI_Iallgather, PMPI_Iallgather> iallgather = wrapped;
    Entry<MPI_Alltoall, PMPI_Alltoall> alltoall = wrapped;
    Entry<MPI_Ialltoall, PMPI_Ialltoall> ialltoall = wrapped;
    Entry<MPI_Alltoallv, PMPI_Alltoallv> alltoallv = wrapped;
    Entry<MPI_Ialltoallv, PMPI_Ialltoallv> ialltoallv = wrapped;
};

struct CollectiveConfig {
    Collective collective;
    std::string name;  // "bcast" or "ibcast"
    bool is_nonblocking;
    bool rotates_root = false;

    [[nodiscard]] bool is_one_of(std::initializer_list<Collective> collectives) const {
        return std::ranges::count(collectives, collective) > 0;
    }
    [[nodiscard]] bool has_root() const { return is_one_of({bcast, reduce, scatter, scatterv, gather, gatherv}); }
    [[nodiscard]] bool sends_block_per_rank() const { return is_one_of({scatter, scatterv, alltoall, alltoallv}); }
    [[nodiscard]] bool receives_block_per_rank() const {
        return is_one_of({gather, gatherv, allgather, alltoall, alltoallv});
    }
};

class CollectiveWorkload final : public Workload {
public:
    CollectiveWorkload(const CollectiveConfig& config, int bytes, int rank, int rank_count)
        : config_(config),
          rank_(rank),
          rank_count_(rank_count),
          count_(bytes / static_cast<int>(sizeof(Word))),
          send_buffer_(count_words(config.sends_block_per_rank() ? rank_count : 1)),
          receive_buffer_(count_words(config.receives_block_per_rank() ? rank_count : 1)),
          counts_(rank_count, count_) {
        send_buffer_.fill_with_payload(rank);
        for (int peer = 0; peer < rank_count; ++peer) displacements_.push_back(peer * count_);
    }

    void run_steps(const Calls& mpi, int first_step, int step_count) override {
        const CollectiveCalls& calls = calls_[mpi.wrapped ? 1 : 0];
        const int root_count = get_step_multiple();
        int root = first_step % root_count;
        for (int step = 0; step < step_count; ++step) {
            call_collective(calls, root);
            if (++root == root_count) root = 0;
        }
    }

    void poison_buffers() override { receive_buffer_.poison(); }

    [[nodiscard]] bool is_payload_valid(int last_step) const override {
        const int root = last_step % get_step_multiple();
        if (config_.collective == bcast && rank_ == root) return true;
        if (config_.is_one_of({reduce, gather, gatherv}) && rank_ != root) return true;
        const auto words = receive_buffer_.get_words();
        for (std::size_t i = 0; i < words.size(); ++i) {
            if (words[i] != compute_expected_word(i, root)) return false;
        }
        return true;
    }

    [[nodiscard]] bool has_safe_variant() const override {
        return is_wrapped("MPI_" + (static_cast<char>(std::toupper(config_.name[0])) + config_.name.substr(1)));
    }

    [[nodiscard]] int get_step_multiple() const override { return config_.rotates_root ? rank_count_ : 1; }

private:
    [[nodiscard]] std::size_t count_words(int block_count) const {
        return static_cast<std::size_t>(block_count) * count_;
    }

    [[nodiscard]] Word compute_expected_word(std::size_t index, int root) const {
        if (config_.is_one_of({reduce, allreduce})) {
            Word sum = 0;
            for (int peer = 0; peer < rank_count_; ++peer) sum += compute_payload_word(peer, index);
            return sum;
        }
        const int sender = config_.receives_block_per_rank() ? static_cast<int>(index / count_) : root;
        return compute_payload_word(sender, count_words(config_.sends_block_per_rank() ? rank_ : 0) + index % count_);
    }

    void call_collective(const CollectiveCalls& mpi, int root) {
        const auto call = [&](const auto& blocking, const auto& nonblocking, auto... arguments) {
            if (!config_.is_nonblocking) return blocking(arguments..., MPI_COMM_WORLD);
            MPI_Request request = MPI_REQUEST_NULL;
            nonblocking(arguments..., MPI_COMM_WORLD, &request);
            mpi.wait(&request, MPI_STATUS_IGNORE);
        };
        Word* const sendbuf = send_buffer_.data();
        Word* const recvbuf = receive_buffer_.data();
        const int* const counts = counts_.data();
        const int* const displs = displacements_.data();
        MPI_Datatype type = MPI_INT;
        switch (config_.collective) {
            case barrier:
                return call(mpi.barrier, mpi.ibarrier);
            case bcast:
                return call(mpi.bcast, mpi.ibcast, rank_ == root ? sendbuf : recvbuf, count_, type, root);
            case reduce:
                return call(mpi.reduce, mpi.ireduce, sendbuf, recvbuf, count_, type, MPI_SUM, root);
            case allreduce:
                return call(mpi.allreduce, mpi.iallreduce, sendbuf, recvbuf, count_, type, MPI_SUM);
            case scatter:
                return call(mpi.scatter, mpi.iscatter, sendbuf, count_, type, recvbuf, count_, type, root);
            case scatterv:
                return call(mpi.scatterv, mpi.iscatterv, sendbuf, counts, displs, type, recvbuf, count_, type, root);
            case gather:
                return call(mpi.gather, mpi.igather, sendbuf, count_, type, recvbuf, count_, type, root);
            case gatherv:
                return call(mpi.gatherv, mpi.igatherv, sendbuf, count_, type, recvbuf, counts, displs, type, root);
            case allgather:
                return call(mpi.allgather, mpi.iallgather, sendbuf, count_, type, recvbuf, count_, type);
            case alltoall:
                return call(mpi.alltoall, mpi.ialltoall, sendbuf, count_, type, recvbuf, count_, type);
            case alltoallv:
                return call(mpi.alltoallv, mpi.ialltoallv, sendbuf, counts, displs, type, recvbuf, counts, displs,
                            type);
        }
    }

    CollectiveConfig config_;
    std::array<CollectiveCalls, 2> calls_{{{false}, {true}}};
    int rank_;
    int rank_count_;
    int count_;
    Buffer send_buffer_;
    Buffer receive_buffer_;
    std::vector<int> counts_;
    std::vector<int> displacements_;
};

std::vector<Tag> select_collective_tags(const CollectiveConfig& config) {
    const Sizes smallest{0, 8};
    const Sizes coarse{0, 8, 64 * kib};
    std::vector<Tag> selected{{tags::checker}, {tags::quick, coarse}, {tags::many_ranks, coarse}};
    if (config.is_nonblocking || !config.is_one_of({barrier, bcast, allreduce, alltoall})) return selected;
    selected.push_back({tags::tcp});
    if (config.has_root() && !config.rotates_root) return selected;
    selected.insert(selected.end(), {{tags::quick}, {tags::quick_tcp, smallest}, {tags::quick_many_ranks, smallest}});
    if (config.is_one_of({bcast, allreduce})) selected.push_back({tags::headline, smallest});
    return selected;
}

BenchmarkDescriptor describe_collective(const CollectiveConfig& config) {
    const std::string pattern = config.rotates_root ? "rotating-root" : config.has_root() ? "fixed-root" : "steady";
    return {.id = "collective/" + config.name + (config.has_root() ? "/" + pattern : ""),
            .family = "collective",
            .operation = config.name,
            .pattern = pattern,
            .sizes = config.collective == barrier ? Sizes{0} : Sizes{8, 128, 4 * kib, 64 * kib, mib},
            .has_fixed_sizes = config.collective == barrier,
            .tags = select_collective_tags(config),
            .factory = make_factory<CollectiveWorkload>(config)};
}

std::vector<BenchmarkDescriptor> describe_collectives() {
    std::vector<BenchmarkDescriptor> descriptors;
    for (const bool is_nonblocking : {false, true}) {
        for (const auto& [collective, name] : collective_names) {
            const CollectiveConfig config{collective, std::string(is_nonblocking ? "i" : "") + name, is_nonblocking};
            if (config.has_root())
                descriptors.push_back(describe_collective({collective, config.name, is_nonblocking, true}));
            descriptors.push_back(describe_collective(config));
        }
    }
    return descriptors;
}

const bool collectives_registered = register_benchmarks(20, describe_collectives());

}  // namespace
}  // namespace mpisafe::bench
