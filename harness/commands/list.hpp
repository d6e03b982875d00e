// `mpisafe list`, which `add` and `remove` also print.
#pragma once

namespace mpisafe {

// Returns the exit status; throws UserError.
int print_mpi_list();

}  // namespace mpisafe
