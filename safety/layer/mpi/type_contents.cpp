// Decodes one datatype constructor with MPI_Type_get_envelope and MPI_Type_get_contents.
#include "safety/layer/mpi/type_contents.hpp"

namespace mpisafe {
namespace {

struct TypeEnvelope {
    explicit TypeEnvelope(MPI_Datatype type) {
#if MPI_VERSION >= 4
        PMPI_Type_get_envelope_c(type, &integers, &addresses, &large_counts, &members, &combiner);
#else
        PMPI_Type_get_envelope(type, &integers, &addresses, &members, &combiner);
#endif
    }

#if MPI_VERSION >= 4
    using Length = MPI_Count;
#else
    using Length = int;
#endif
    Length integers = 0, addresses = 0, large_counts = 0, members = 0;
    int combiner = MPI_COMBINER_NAMED;
};

}  // namespace

bool is_named(MPI_Datatype type) { return TypeEnvelope(type).combiner == MPI_COMBINER_NAMED; }

bool is_derived(MPI_Datatype type) {
    const int combiner = TypeEnvelope(type).combiner;
    return combiner != MPI_COMBINER_NAMED && combiner != MPI_COMBINER_F90_INTEGER &&
           combiner != MPI_COMBINER_F90_REAL && combiner != MPI_COMBINER_F90_COMPLEX;
}

TypeContents::TypeContents(MPI_Datatype type) {
    const TypeEnvelope envelope(type);
    combiner_ = envelope.combiner;
    if (envelope.members == 0) return;
    integers_.resize(envelope.integers);
    addresses_.resize(envelope.addresses);
    large_counts_.resize(envelope.large_counts);
    members_.resize(envelope.members);
#if MPI_VERSION >= 4
    const int code =
        PMPI_Type_get_contents_c(type, envelope.integers, envelope.addresses, envelope.large_counts, envelope.members,
                                 integers_.data(), addresses_.data(), large_counts_.data(), members_.data());
#else
    const int code = PMPI_Type_get_contents(type, envelope.integers, envelope.addresses, envelope.members,
                                            integers_.data(), addresses_.data(), members_.data());
#endif
    if (code != MPI_SUCCESS) members_.clear();
}

TypeContents::~TypeContents() {
    for (MPI_Datatype& member : members_) {
        if (is_derived(member)) PMPI_Type_free(&member);
    }
}

TypeContents::List<MPI_Count> TypeContents::numbers() const {
    List<MPI_Count> all(integers_.begin(), integers_.end());
    all.insert(all.end(), addresses_.begin(), addresses_.end());
    // A subarray's order is an int that follows its large counts.
    all.insert(all.end() - (combiner_ == MPI_COMBINER_SUBARRAY ? 1 : 0), large_counts_.begin(), large_counts_.end());
    return all;
}

MPI_Count TypeContents::block_length(std::size_t member) const {
    return large_counts_.empty() ? integers_[1 + member] : large_counts_[1 + member];
}

MPI_Count TypeContents::displacement(std::size_t member) const {
    return large_counts_.empty() ? addresses_[member] : large_counts_[1 + members_.size() + member];
}

}  // namespace mpisafe
