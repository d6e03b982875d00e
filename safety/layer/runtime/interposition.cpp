// Detects bypasses of the layer from symbol resolution and the imports of loaded objects.
#include "safety/layer/runtime/interposition.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "safety/core/platform/loaded_object.hpp"
#include "safety/layer/runtime/process.hpp"

namespace mpisafe {

bool are_functions_interposed(std::initializer_list<const char*> functions, const std::string& fortran_name) {
    const auto is_interposed = [](const char* function) {
        Dl_info definition{};
        Dl_info layer{};
        return dladdr(dlsym(RTLD_DEFAULT, function), &definition) != 0 && dladdr(&active, &layer) != 0 &&
               definition.dli_fbase == layer.dli_fbase;
    };
    return !has_unpatched_bindings && is_interposed((fortran_name + '_').c_str()) &&
           std::ranges::all_of(functions, is_interposed);
}

bool may_bypass_sends() {
    const auto imports_send = [](const LoadedObject::Import& import) {
        const std::string_view name = import.name;
        return name.starts_with("PMPI_") && (name.starts_with("PMPI_Send") || name.starts_with("PMPI_Start") ||
                                             name.find("send") != std::string_view::npos);
    };
    // The layer and the bindings only forward calls, and an object that defines the sends is part of the library.
    const auto is_exempt = [](AddressRange range) {
        return range.holds(&active) || BindingCode::holds(reinterpret_cast<const void*>(range.start)) ||
               range.holds(dlsym(RTLD_DEFAULT, "PMPI_Isend")) || range.holds(dlsym(RTLD_DEFAULT, "PMPI_Get_version"));
    };
    return !are_functions_interposed({"MPI_Send", "MPI_Isend"}, "mpi_send") ||
           std::ranges::any_of(LoadedObject::all(), [&](const LoadedObject& object) {
               return !is_exempt(object.range()) && std::ranges::any_of(object.imports(), imports_send);
           });
}

}  // namespace mpisafe
