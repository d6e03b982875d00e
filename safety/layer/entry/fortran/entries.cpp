// The exported Fortran symbols, which are generated from safety/api/functions.toml. A call without such an entry is
// checked too, but the layer must unwind the stack to find its call site.
#include "safety/layer/entry/fortran/forwarding.hpp"

#pragma GCC visibility push(default)
extern "C" {
#include "mpisafe/generated/fortran_entries.inc"
}
#pragma GCC visibility pop
