"""Prints the one-way time in seconds of mpi4py's Send and Recv, for a message of as many bytes as the argument says."""
import statistics
import sys
import time

from mpi4py import MPI

TRIPS = 500
world = MPI.COMM_WORLD
outgoing, incoming = ([bytearray(int(sys.argv[1])), MPI.INT] for _ in range(2))
send, receive, rank = world.Send, world.Recv, world.rank


def one_way():
    start = time.perf_counter()
    for _ in range(TRIPS):
        if rank == 0:
            send(outgoing, 1)
            receive(incoming, 1)
        else:
            receive(incoming, 0)
            send(outgoing, 0)
    return (time.perf_counter() - start) / (2 * TRIPS)


seconds = statistics.median(one_way() for _ in range(41))
if rank == 0:
    print(seconds)
