// The arguments that describe one buffer of a collective. Arrays are read lazily, since MPI ignores some on some ranks.
#pragma once

#include <mpi.h>

#include <cstdint>

namespace mpisafe {

// A view of the program's array of int, MPI_Aint or MPI_Count.
class CountArrayView {
public:
    CountArrayView() = default;
    template <class Number>
    explicit CountArrayView(const Number* values) : values_(values), width_(sizeof(Number)) {}

    bool is_given() const { return width_ != 0; }
    bool is_null() const { return is_given() && values_ == nullptr; }
    MPI_Count operator[](int index) const {
        return width_ == sizeof(int) ? static_cast<const int*>(values_)[index]
                                     : static_cast<const MPI_Count*>(values_)[index];
    }

private:
    const void* values_ = nullptr;
    std::uint8_t width_ = 0;
};

// A count and datatype, either common to all peers or given per peer.
class CountsAndTypes {
public:
    CountsAndTypes() = default;
    CountsAndTypes(MPI_Count count, MPI_Datatype type) : count_(count), type_(type) {}
    template <class Count>
    CountsAndTypes(const Count* counts, MPI_Datatype type) : counts_(counts), type_(type) {}
    template <class Count>
    CountsAndTypes(const Count* counts, const MPI_Datatype* types)
        : counts_(counts), types_vary_(true), types_(types) {}

    bool varies() const { return counts_.is_given(); }
    bool types_vary() const { return types_vary_; }
    bool has_null_counts() const { return counts_.is_null(); }

    // For a null array, count() returns -1 and type() returns MPI_DATATYPE_NULL.
    MPI_Count count(int index) const { return !varies() ? count_ : has_null_counts() ? -1 : counts_[index]; }
    MPI_Datatype type(int index) const {
        return !types_vary_ ? type_ : types_ != nullptr ? types_[index] : MPI_DATATYPE_NULL;
    }
    CountsAndTypes at(int index) const { return {count(index), type(index)}; }

private:
    MPI_Count count_ = 0;
    CountArrayView counts_;
    bool types_vary_ = false;
    MPI_Datatype type_{};
    const MPI_Datatype* types_ = nullptr;
};

struct Buffer {
    const void* address = nullptr;
    CountsAndTypes counts_and_types;
    CountArrayView offsets{};  // if not given, the parts are contiguous

    // The byte offset of part `index`, whose datatype has `extent`.
    std::int64_t offset(int index, std::int64_t extent) const {
        if (!offsets.is_given()) return index * counts_and_types.count(0) * extent;
        return offsets[index] * (counts_and_types.types_vary() ? 1 : extent);
    }
};

}  // namespace mpisafe
