// Counts the MPI library's frames with _Unwind_Backtrace.
#include "safety/layer/mpi/call_stack.hpp"

#include <dlfcn.h>
#include <unwind.h>

#include "safety/core/platform/loaded_object.hpp"

namespace mpisafe {

[[gnu::noinline, gnu::cold]] int count_library_calls(const void* stack_object) {
    static const std::optional<LoadedObject> library = LoadedObject::holding(dlsym(RTLD_NEXT, "PMPI_Get_version"));
    struct Walk {
        std::uintptr_t stack_limit;
        bool is_in_library = false;
        int call_count = 0;
    } walk{stack_object != nullptr ? reinterpret_cast<std::uintptr_t>(stack_object) : UINTPTR_MAX};
    const auto visit_frame = [](_Unwind_Context* frame, void* state) {
        Walk& walk = *static_cast<Walk*>(state);
        if (_Unwind_GetCFA(frame) > walk.stack_limit) return _URC_END_OF_STACK;
        const bool is_in_library = library->range().holds(reinterpret_cast<void*>(_Unwind_GetIP(frame)));
        if (is_in_library && !walk.is_in_library) ++walk.call_count;
        walk.is_in_library = is_in_library;
        return _URC_NO_REASON;
    };
    if (library) _Unwind_Backtrace(visit_frame, &walk);
    return walk.call_count;
}

}  // namespace mpisafe
