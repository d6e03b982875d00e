// Detects a program's own PMPI wrappers, which bypass the layer. Checks that must see every call of a kind depend on
// it.
#pragma once

#include <atomic>
#include <initializer_list>
#include <string>

namespace mpisafe {

// Set if GOT patching of a Fortran bindings library fails, which can happen before MPI_Init.
inline constinit std::atomic<bool> has_unpatched_bindings = false;

// `functions` are C names, and `fortran_name` is the Fortran name of one of them, such as "mpi_wait".
bool are_functions_interposed(std::initializer_list<const char*> functions, const std::string& fortran_name);

// Whether this process has code that can send a message without passing through the layer.
bool may_bypass_sends();

}  // namespace mpisafe
