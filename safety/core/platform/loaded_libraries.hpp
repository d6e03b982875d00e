// Detects which MPI library the program links, as opposed to the library that the layer links.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace mpisafe {

// The values of handles and constants differ between these ABIs.
enum class BinaryInterface : std::uint8_t { open_mpi, mpich, standard };

struct LinkedMpi {
    std::string name;  // "libmpi.so.40"
    BinaryInterface interface;
};

// Returns the MPI libraries needed by the program and the objects loaded so far, excluding the layer.
std::vector<LinkedMpi> find_linked_mpi_libraries();

}  // namespace mpisafe
