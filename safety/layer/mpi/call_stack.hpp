// Inspects the thread's call stack, to tell a call made by one of the program's callbacks from the call around it.
#pragma once

namespace mpisafe {

// Counts the calls into the MPI library in progress on this thread. If `stack_object` is given, counts only calls made
// since the frame that contains it. Unwinds the stack, so use it only on slow paths.
int count_library_calls(const void* stack_object = nullptr);

}  // namespace mpisafe
