// Preloaded with the layer under `run` and `exec`.
//
// AddressSanitizer's shared runtime ends a program in which it is not the first library, in case an earlier one hides
// its malloc. The layer defines no such function, and its dependencies are searched after the program's, so the test
// can be turned off. Preloading the runtime would instead sanitize every shell and tool that a script starts.

// NOLINTNEXTLINE(bugprone-reserved-identifier): the runtime looks this name up
const char* __asan_default_options(void) { return "verify_asan_link_order=0"; }
