// Wraps MPI_Type_get_contents in its int and large-count forms.
#pragma once

#include <mpi.h>

#include <boost/container/small_vector.hpp>

namespace mpisafe {

// The constructor call that created a datatype, one level deep. Owns the member handles that the library returns.
class TypeContents {
public:
    // Most constructors have few arguments.
    template <class T>
    using List = boost::container::small_vector<T, 8>;

    explicit TypeContents(MPI_Datatype type);
    ~TypeContents();
    TypeContents(const TypeContents&) = delete;
    TypeContents& operator=(const TypeContents&) = delete;

    int combiner() const { return combiner_; }
    const List<MPI_Datatype>& members() const { return members_; }

    // The constructor's numeric arguments, in parameter order.
    List<MPI_Count> numbers() const;

    // Only for MPI_COMBINER_STRUCT.
    MPI_Count block_length(std::size_t member) const;
    MPI_Count displacement(std::size_t member) const;

private:
    int combiner_ = MPI_COMBINER_NAMED;
    List<int> integers_;
    List<MPI_Aint> addresses_;
    List<MPI_Count> large_counts_;
    List<MPI_Datatype> members_;
};

bool is_named(MPI_Datatype type);

// False for named types and those of MPI_Type_create_f90_*, which have no members and must not be freed.
bool is_derived(MPI_Datatype type);

}  // namespace mpisafe
