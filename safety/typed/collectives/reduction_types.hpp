// The element types that each reduction supports, and their MPI datatypes.
#pragma once

#include <mpi.h>

#include "safety/typed/base/reduction.hpp"
#include "safety/typed/types/type_traits.hpp"

namespace mpisafe::typed::detail {

template <class T>
constexpr bool is_reduction_defined(Reduction reduction) {
    if (kind_of<T> != Kind::scalar || std::is_enum_v<T>) return false;
    if (std::same_as<T, bool>) return reduction == Reduction::logical_and || reduction == Reduction::logical_or;
    return std::is_integral_v<T> ||
           reduction <= (std::is_floating_point_v<T> ? Reduction::maximum : Reduction::product);
}

template <class T>
MPI_Datatype get_mpi_datatype() {
    if (std::same_as<T, bool>) return MPI_C_BOOL;
    if (std::same_as<T, float>) return MPI_FLOAT;
    if (std::same_as<T, double>) return MPI_DOUBLE;
    if (std::same_as<T, long double>) return MPI_LONG_DOUBLE;
    if (std::same_as<T, std::complex<float>>) return MPI_C_FLOAT_COMPLEX;
    if (std::same_as<T, std::complex<double>>) return MPI_C_DOUBLE_COMPLEX;
    if (std::same_as<T, std::complex<long double>>) return MPI_C_LONG_DOUBLE_COMPLEX;
    constexpr bool is_signed = std::is_signed_v<T>;
    if (sizeof(T) == 1) return is_signed ? MPI_INT8_T : MPI_UINT8_T;
    if (sizeof(T) == 2) return is_signed ? MPI_INT16_T : MPI_UINT16_T;
    if (sizeof(T) == 4) return is_signed ? MPI_INT32_T : MPI_UINT32_T;
    return is_signed ? MPI_INT64_T : MPI_UINT64_T;
}

}  // namespace mpisafe::typed::detail
