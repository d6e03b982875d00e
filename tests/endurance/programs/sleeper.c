// Rank 0 prints its process id once all have started, and then all sleep.
#include "../../safety/programs/support.h"

int main(void) {
    start(0);
    meet(WORLD);
    if (rank == 0) printf("%d\n", getpid()), fflush(stdout);
    sleep(100);
    return finish();
}
