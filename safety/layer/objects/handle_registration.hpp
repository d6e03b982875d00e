// Updates Handles from the wrappers of constructors and destructors. Call without the Lock.
#pragma once

#include "safety/layer/objects/live_handles.hpp"
#include "safety/layer/runtime/lock.hpp"

namespace mpisafe {

// Returns `code`, the result of the constructor.
template <class Table, class Handle>
int register_handle(Table Handles::*table, const CallSite& site, int code, const Handle* new_handle, Handle null) {
    if (!active || code != MPI_SUCCESS || *new_handle == null) return code;
    const Lock lock;
    ((*handles).*table).add(*new_handle, site);
    return code;
}

// Call before the library frees the object, after which another thread may get its handle. Attribute callbacks can
// free objects late in MPI_Finalize, when the layer is no longer active.
template <class Table, class Handle>
void unregister_handle(Table Handles::*table, const Handle* handle) {
    if ((!active && !finalize_is_running) || handle == nullptr) return;
    const Lock lock;
    ((*handles).*table).remove(*handle);
}

}  // namespace mpisafe
