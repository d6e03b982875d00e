// Finds the program's MPI libraries from the DT_NEEDED entries of the loaded objects.
#include "safety/core/platform/loaded_libraries.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <iterator>

#include "safety/core/platform/loaded_object.hpp"

namespace mpisafe {

std::vector<LinkedMpi> find_linked_mpi_libraries() {
    std::vector<std::string> names;
    for (const LoadedObject& object : LoadedObject::all()) {
        const bool is_layer = object.range().holds(_DYNAMIC);
        if (!is_layer) std::ranges::move(object.get_needed_libraries(), std::back_inserter(names));
    }
    std::vector<LinkedMpi> mpis;
    for (const std::string& name : names) {
        if (!name.starts_with("libmpi") || name.starts_with("libmpisafe")) continue;
        void* library = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
        if (library == nullptr) continue;
        using enum BinaryInterface;
        const BinaryInterface native = dlsym(library, "ompi_mpi_comm_world") != nullptr ? open_mpi : mpich;
        if (dlsym(library, "PMPI_Init") != nullptr)
            mpis.push_back({name, name.find("_abi") != std::string::npos ? standard : native});
        dlclose(library);
    }
    dlerror();  // clears the layer's dlsym() errors, which the program must not see
    return mpis;
}

}  // namespace mpisafe
