// objects/...: every rank creates a datatype or a communicator, and frees it.
#include <array>

#include "bench/messages/payload.hpp"
#include "bench/mpi/introspection.hpp"
#include "bench/mpi/workload.hpp"

namespace mpisafe::bench {
namespace {

enum class ObjectKind { datatype, communicator };

// With `bytes` above 0 the datatype also carries one message, because a layer may decode it only at its first use.
class ObjectWorkload final : public Workload {
public:
    ObjectWorkload(ObjectKind kind, int bytes, int /*rank*/, int /*rank_count*/) : kind_(kind), sends_(bytes > 0) {}

    void run_steps(const Calls& mpi, int /*first_step*/, int step_count) override {
        for (int step = 0; step < step_count; ++step) {
            if (kind_ == ObjectKind::datatype) {
                create_and_free_datatype(mpi);
            } else {
                duplicate_and_free_world(mpi);
            }
        }
    }

    void poison_buffers() override { receive_buffer_.fill(poison_word); }
    [[nodiscard]] bool is_payload_valid(int /*last_step*/) const override {
        return !sends_ || receive_buffer_ == std::array{send_buffer_[0], send_buffer_[2]};
    }
    [[nodiscard]] bool has_safe_variant() const override { return is_wrapped("MPI_Comm_dup"); }

private:
    void create_and_free_datatype(const Calls& mpi) {
        MPI_Datatype type = MPI_DATATYPE_NULL;
        MPI_Request request = MPI_REQUEST_NULL;
        Entry<MPI_Type_vector, PMPI_Type_vector>{mpi.wrapped}(2, 1, 2, MPI_INT, &type);
        Entry<MPI_Type_commit, PMPI_Type_commit>{mpi.wrapped}(&type);
        if (sends_) {
            mpi.irecv(receive_buffer_.data(), 2, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
            mpi.send(send_buffer_.data(), 1, type, 0, 0, MPI_COMM_SELF);
            mpi.wait(&request, MPI_STATUS_IGNORE);
        }
        Entry<MPI_Type_free, PMPI_Type_free>{mpi.wrapped}(&type);
    }

    static void duplicate_and_free_world(const Calls& mpi) {
        MPI_Comm newcomm = MPI_COMM_NULL;
        Entry<MPI_Comm_dup, PMPI_Comm_dup>{mpi.wrapped}(MPI_COMM_WORLD, &newcomm);
        Entry<MPI_Comm_free, PMPI_Comm_free>{mpi.wrapped}(&newcomm);
    }

    ObjectKind kind_;
    bool sends_;
    std::array<Word, 3> send_buffer_{1, 2, 3};
    std::array<Word, 2> receive_buffer_{};
};

BenchmarkDescriptor describe_object(const std::string& name, ObjectKind kind, Sizes sizes) {
    return {.id = "objects/" + name,
            .family = "objects",
            .operation = name,
            .sizes = std::move(sizes),
            .has_fixed_sizes = true,
            .tags = {{tags::quick}, {tags::checker}},
            .factory = make_factory<ObjectWorkload>(kind)};
}

const bool objects_registered =
    register_benchmarks(40, {describe_object("datatype", ObjectKind::datatype, {0, 8}),
                             describe_object("communicator", ObjectKind::communicator, {0})});

}  // namespace
}  // namespace mpisafe::bench
