// Redirects the library's Fortran bindings to the layer by GOT patching (docs/fortran.md).
//
// A binding converts its arguments and then calls C, mostly as PMPI_x. With those imports pointed at the layer's MPI_x,
// each Fortran call gets the checks of C, once, and the layer converts nothing.
#pragma once

namespace mpisafe::fortran {

// Returns the routine that the layer's entry `name` interposes. Patches its library first, in case that was loaded
// after the program started.
void* find_next_symbol(const char* name);

}  // namespace mpisafe::fortran
