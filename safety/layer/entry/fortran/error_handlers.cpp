// Maps each Fortran error handler to the program's routine, which the proxy handler calls.
#include "safety/layer/entry/fortran/error_handlers.hpp"

#include <mutex>
#include <unordered_map>

#include "safety/layer/runtime/error_handlers.hpp"
#include "safety/layer/runtime/process.hpp"

namespace mpisafe::fortran {
namespace {

struct HandlerRoutines {
    std::mutex mutex;  // not the Lock: the library calls handlers with its own lock held
    std::unordered_map<MPI_Errhandler, HandlerRoutine*> by_handle;
};

HandlerRoutines& get_handler_routines() {
    static auto* const routines = new HandlerRoutines;  // programs call MPI from static destructors
    return *routines;
}

HandlerRoutine* get_routine(MPI_Errhandler handler) {
    const std::lock_guard lock(get_handler_routines().mutex);
    const auto found = get_handler_routines().by_handle.find(handler);
    return found == get_handler_routines().by_handle.end() ? nullptr : found->second;
}

void proxy_handler(MPI_Fint* handle, MPI_Fint* code) {
    MPI_Comm communicator = PMPI_Comm_f2c(*handle);
    if (error_handlers::defer_error(communicator, *code)) return;
    if (HandlerRoutine* routine = get_routine(error_handlers::get_handler(communicator))) routine(handle, code);
}

}  // namespace

void create_handler(CreateHandler* create, HandlerRoutine* routine, MPI_Fint* handler, MPI_Fint* error) {
    if (!active) return create(routine, handler, error);
    create(proxy_handler, handler, error);
    if (error != nullptr && *error != MPI_SUCCESS) return;
    MPI_Errhandler created = PMPI_Errhandler_f2c(*handler);
    const std::lock_guard lock(get_handler_routines().mutex);
    get_handler_routines().by_handle[created] = routine;
}

}  // namespace mpisafe::fortran
