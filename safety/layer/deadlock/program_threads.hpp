// Detects whether the program has other threads, which could end a wait under MPI_THREAD_MULTIPLE. Many programs
// request that level and start no thread.
#pragma once

namespace mpisafe::threads {

// Threads that appear between before_init() and after_init() belong to the library.
void before_init();
void after_init();

// Returns false only if no other thread of the program can call MPI.
bool others_may_call();

}  // namespace mpisafe::threads
