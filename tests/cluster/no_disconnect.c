// Preloaded into MPICH's ranks. Over UCX's TCP transport, MPICH 4.0 often hangs in MPI_Finalize, with or without the
// layer: one rank waits for its connections to close while another has already stopped answering. This leaves them
// open until the process ends.
#include <stddef.h>

void* ucp_disconnect_nb(void* endpoint) {
    (void)endpoint;
    return NULL;
}
