// Maps the registry's error class names to the library's values.
#pragma once

#include <mpi.h>

#include <utility>

#include "safety/core/config/checks.hpp"

namespace mpisafe {

constexpr int get_check_error_class(Check check) {
    constexpr auto classes = std::to_array<std::pair<std::string_view, int>>({{"MPI_ERR_ARG", MPI_ERR_ARG},
                                                                              {"MPI_ERR_BUFFER", MPI_ERR_BUFFER},
                                                                              {"MPI_ERR_COUNT", MPI_ERR_COUNT},
                                                                              {"MPI_ERR_OP", MPI_ERR_OP},
                                                                              {"MPI_ERR_RMA_RANGE", MPI_ERR_RMA_RANGE},
                                                                              {"MPI_ERR_RMA_SYNC", MPI_ERR_RMA_SYNC},
                                                                              {"MPI_ERR_ROOT", MPI_ERR_ROOT},
                                                                              {"MPI_ERR_TRUNCATE", MPI_ERR_TRUNCATE},
                                                                              {"MPI_ERR_TYPE", MPI_ERR_TYPE}});
    for (const auto& [name, error_class] : classes) {
        if (name == get_check_info(check).error_class) return error_class;
    }
    return MPI_ERR_OTHER;
}

}  // namespace mpisafe
