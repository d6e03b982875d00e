// Validates the arguments of a datatype constructor. Each method checks one argument, and the first error is kept.
#pragma once

#include <fmt/format.h>

#include "safety/layer/mpi/type_contents.hpp"
#include "safety/layer/runtime/call_context.hpp"
#include "safety/layer/validation/argument_checks.hpp"
#include "safety/layer/validation/thread_level.hpp"

namespace mpisafe {

class TypeArguments {
public:
    explicit TypeArguments(const MPI_Datatype* result) {
        if (result == nullptr) usage_error = make_null_pointer_error("datatype");
    }

    // `count` is also the length of the arrays that are checked next.
    TypeArguments& blocks(MPI_Count count) {
        if (!usage_error && count < 0) usage_error = make_negative_value_error("count", count, MPI_ERR_COUNT);
        count_ = count;
        return *this;
    }

    TypeArguments& length(MPI_Count length) {
        if (!usage_error && length < 0) usage_error = make_negative_value_error("block length", length, MPI_ERR_ARG);
        return *this;
    }

    TypeArguments& type(MPI_Datatype type) {
        if (!usage_error) usage_error = check_type_handle(type);
        return *this;
    }
    TypeArguments& type_at(const MPI_Datatype* type) { return usage_error ? *this : this->type(*type); }

    TypeArguments& derived_at(const MPI_Datatype* type) {
        if (usage_error) return *this;
        if (MPI_Count size = 0; !succeeds_silently([&] { return PMPI_Type_size_x(*type, &size); }))
            usage_error = make_invalid_type_error(*type, nullptr);
        else if (is_named(*type))
            usage_error = {MPI_ERR_TYPE, "tried to free a predefined datatype"};
        return *this;
    }

    template <class Count>
    TypeArguments& lengths(const Count* lengths) {
        require(lengths, "block lengths");
        for (MPI_Count i = 0; i < count_ && !usage_error; ++i) length(lengths[i]);
        return *this;
    }

    TypeArguments& displacements(const void* array) { return require(array, "displacements"); }

    TypeArguments& types(const MPI_Datatype* types) {
        require(types, "datatypes");
        for (MPI_Count i = 0; i < count_ && !usage_error; ++i) type(types[i]);
        return *this;
    }

    template <class Count>
    TypeArguments& subarray(const Count* sizes, const Count* lengths, const Count* starts) {
        require(sizes, "sizes").require(starts, "starts").lengths(lengths);
        for (MPI_Count i = 0; i < count_ && !usage_error; ++i) {
            if (starts[i] >= 0 && lengths[i] <= sizes[i] && starts[i] <= sizes[i] - lengths[i]) continue;
            usage_error = {MPI_ERR_ARG,
                           fmt::format("passed a block of {} from index {} in dimension {}, whose size is {}",
                                       lengths[i], starts[i], i, sizes[i])};
        }
        return *this;
    }

    TypeArguments& order(int order) {
        if (!usage_error && order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN)
            usage_error = {MPI_ERR_ARG, "passed an order that is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN"};
        return *this;
    }

    OptionalUsageError usage_error;

private:
    TypeArguments& require(const void* array, const char* name) {
        if (!usage_error && count_ > 0 && array == nullptr) usage_error = make_null_pointer_error(name);
        return *this;
    }

    MPI_Count count_ = 0;
};

}  // namespace mpisafe
