// The leak checks of MPI_Finalize. Each reports one warning per call site.
#pragma once

namespace mpisafe::leaks {

void report_requests();

// Collective over MPI_COMM_WORLD: tells each sender which of its messages were never received.
void notify_senders_of_leaks();
// Call after all control messages have been delivered.
void report_leaked_messages();

// Collective over MPI_COMM_WORLD. Finds the ranks that leak the same handles as rank 0, which reports for them.
void compare_handles();
// Call after PMPI_Finalize, whose attribute callbacks may free handles.
void report_handles();

}  // namespace mpisafe::leaks
