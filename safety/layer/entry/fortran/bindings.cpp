// Finds the loaded libraries of Fortran bindings, and patches their global offset tables (GOT).
#include "safety/layer/entry/fortran/bindings.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <mutex>
#include <string>

#include "safety/core/platform/loaded_object.hpp"
#include "safety/core/reporting/reporter.hpp"
#include "safety/layer/runtime/interposition.hpp"
#include "safety/layer/runtime/process.hpp"

namespace mpisafe::fortran {
namespace {

// Only bindings define these: the symbols that compilers emit for PMPI_Init, and its form in mpi_f08.
constexpr std::array binding_marker_symbols{"pmpi_init_", "pmpi_init__", "pmpi_init", "PMPI_INIT", "pmpi_init_f08_"};

constinit std::mutex patch_mutex;

// Clears any error, which would otherwise reach the program's next dlerror().
void* find_symbol(void* scope, const char* name) {
    void* found = dlsym(scope, name);
    if (found == nullptr) dlerror();
    return found;
}

void* reopen_object(const LoadedObject& object) { return dlopen(object.path(), RTLD_LAZY | RTLD_NOLOAD); }

struct LayerLibrary {
    LoadedObject object = *LoadedObject::holding(&has_unpatched_bindings);
    void* scope = reopen_object(object);

    // Null unless this is the PMPI name of a call that the layer wraps.
    void* find_wrapper(std::string_view name) const {
        if (!name.starts_with("PMPI")) return nullptr;
        // MPI-3 removed these from C, so the layer need not have them.
        if (name == "PMPI_Errhandler_set") name = "PMPI_Comm_set_errhandler";
        if (name == "PMPI_Errhandler_get") name = "PMPI_Comm_get_errhandler";
        void* wrapper = find_symbol(scope, &name[1]);
        return object.range().holds(wrapper) ? wrapper : nullptr;
    }
};

void mark_uninterposed(const LoadedObject& object, const char* reason) {
    has_unpatched_bindings = true;
    Reporter::note(fmt::format("Fortran calls through {} are unchecked, since {}",
                               object.is_program() ? "the program's own routines" : object.path(), reason));
}

void patch_got_entries(const LoadedObject& object) {
    const LayerLibrary layer;
    const std::vector<LoadedObject::Import> imports = object.imports();
    if (imports.empty()) return mark_uninterposed(object, "the layer cannot read its imports on this processor");
    std::vector<std::pair<void**, void*>> changes;
    for (const auto& [name, slot] : imports) {
        if (void* wrapper = layer.find_wrapper(name)) changes.emplace_back(slot, wrapper);
    }
    const std::lock_guard lock(patch_mutex);
    if (!object.redirect(changes)) mark_uninterposed(object, "the system does not let the layer redirect its imports");
}

void register_bindings(const LoadedObject& object) {
    if (BindingCode::holds(reinterpret_cast<const void*>(object.range().start))) return;
    patch_got_entries(object);
    const std::lock_guard lock(patch_mutex);
    BindingCode::add(object.range());
}

// Registers every library of bindings, and returns the first definition of `name` outside the layer, global or not.
void* search_all_libraries(const char* name) {
    void* first = nullptr;
    for (const LoadedObject& object : LoadedObject::all()) {
        void* scope =
            object.is_program() || object.range().holds(&has_unpatched_bindings) ? nullptr : reopen_object(object);
        if (scope == nullptr) continue;
        const auto defines = [&](const char* symbol) { return object.range().holds(find_symbol(scope, symbol)); };
        const bool is_bindings = std::ranges::any_of(binding_marker_symbols, defines);
        const bool is_first = first == nullptr && defines(name);
        if (is_bindings) register_bindings(object);
        if (is_first) first = find_symbol(scope, name);
        if (!is_bindings && !is_first) dlclose(scope);  // the others must stay loaded
    }
    return first;
}

// True if `object` has its own profiling wrappers, or MPICH's bindings linked statically.
bool has_fortran_routines(const LoadedObject& object) {
    return std::ranges::any_of(object.imports(), [&](const LoadedObject::Import& import) {
        if (!import.name.starts_with("PMPI_")) return import.name == "MPII_Comm_get_attr";
        std::string routine = std::string(import.name.substr(1)) + '_';
        std::ranges::transform(routine, routine.begin(),
                               [](unsigned char character) { return std::tolower(character); });
        return object.range().holds(find_symbol(RTLD_DEFAULT, routine.c_str()));
    });
}

// For calls that bypass the layer's entries. Opens no other library, since that would run its constructors early.
[[gnu::constructor]] void register_bindings_at_load() {
    for (const char* symbol : binding_marker_symbols) {
        if (const auto object = LoadedObject::holding(find_symbol(RTLD_NEXT, symbol))) register_bindings(*object);
    }
    for (const LoadedObject& object : LoadedObject::all()) {
        if (object.range().holds(&has_unpatched_bindings)) break;
        if (has_fortran_routines(object)) patch_got_entries(object);
    }
}

// Bindings that are loaded late stay unpatched if no call goes through an entry.
[[gnu::destructor]] void warn_of_missed_init() {
    int initialized = 0;
    if (!process_started && PMPI_Initialized(&initialized) == MPI_SUCCESS && initialized != 0)
        Reporter::note("this process was unchecked, since the call that initialised MPI did not reach the layer");
}

}  // namespace

void* find_next_symbol(const char* name) {
    void* next = find_symbol(RTLD_NEXT, name);
    if (BindingCode::holds(next)) return next;
    void* first_definition = search_all_libraries(name);
    void* routine = next != nullptr ? next : first_definition;
    if (routine == nullptr) {
        Reporter::note(fmt::format("the program calls {}, but has loaded no Fortran bindings that define it", name));
        std::_Exit(EXIT_FAILURE);
    }
    if (const LoadedObject owner = *LoadedObject::holding(routine);
        !BindingCode::holds(routine) && !owner.imports().empty())
        patch_got_entries(owner);  // a profiler's, say
    return routine;
}

}  // namespace mpisafe::fortran
