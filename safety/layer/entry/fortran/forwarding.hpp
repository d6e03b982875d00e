// What a Fortran entry does: it records the program's return address, and forwards its arguments to the library's
// binding without converting them.
#pragma once

#include <atomic>
#include <utility>

#include "safety/core/platform/call_site.hpp"
#include "safety/layer/completion/freed_requests.hpp"
#include "safety/layer/entry/fortran/bindings.hpp"
#include "safety/layer/entry/fortran/error_handlers.hpp"
#include "safety/layer/validation/argument_checks.hpp"

namespace mpisafe::fortran {

// The routine that an entry interposes. Its address is resolved at the first call.
struct NextSymbol {
    std::atomic<void*>& cached_address;
    const char* name;

    template <class Routine>
    [[gnu::always_inline]] Routine* resolve() const {
        void* address = cached_address.load(std::memory_order_acquire);
        if (address == nullptr) [[unlikely]]
            cached_address.store(address = find_next_symbol(name), std::memory_order_release);
        return reinterpret_cast<Routine*>(address);
    }
};

template <class... Arguments>
[[gnu::always_inline]] inline void forward_call(NextSymbol next, const void* return_address, Arguments... arguments) {
    auto* routine = next.resolve<void(Arguments...)>();
    const void* outer = std::exchange(BindingCode::entered_from, return_address);
    routine(arguments...);
    BindingCode::entered_from = outer;
}

// The bindings of the following calls may reach the library without a PMPI call, so their C wrappers may not run.

void forward_get_attr(NextSymbol next, const void* return_address, void* comm, void* keyval, auto... rest) {
    forward_call(next, return_address, comm, keyval, rest...);
    // MPICH gives Fortran a keyval of its own for each predefined attribute.
    const MPI_Fint key = *static_cast<MPI_Fint*>(keyval);
    if (key == MPI_TAG_UB || (!is_open_mpi && key == MPI_TAG_UB + 1)) record_tag_bound_read();
}

void forward_grequest_start(NextSymbol next, const void* return_address, void* query_fn, void* free_fn, void* cancel_fn,
                            void* extra_state, void* request, void* ierror, auto... /*unused*/) {
    forward_call(next, return_address, query_fn, free_fn, cancel_fn, extra_state, request, ierror);
    if (ierror == nullptr || *static_cast<MPI_Fint*>(ierror) == MPI_SUCCESS)
        track_generalized_request(PMPI_Request_f2c(*static_cast<MPI_Fint*>(request)));
}

void forward_create_errhandler(NextSymbol next, const void* /*return_address*/, void* routine, void* errhandler,
                               void* ierror, auto... /*unused*/) {
    create_handler(next.resolve<CreateHandler>(), reinterpret_cast<HandlerRoutine*>(routine),
                   static_cast<MPI_Fint*>(errhandler), static_cast<MPI_Fint*>(ierror));
}

}  // namespace mpisafe::fortran
