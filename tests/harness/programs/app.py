"""Sends arrays and objects through mpi4py. Each argument names a function that then makes an erroneous call."""
import sys
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD


def mistype():
    if world.rank == 0:
        world.Send(array("i", [1, 2]), 1)
    else:
        world.Recv(array("f", [0, 0]), 0)  # the erroneous call


def mistype_later():
    request = world.Isend(array("i", [1, 2]), 1) if world.rank == 0 else world.Irecv(array("f", [0, 0]), 0)
    request.Wait()


def mistype_elsewhere():
    world.Send(array("i", [1, 2]), 1) if world.rank == 0 else world.Recv(array("f", [0, 0]), 0)


total = array("d", [world.rank + 1])
world.Allreduce(MPI.IN_PLACE, total)
names = world.gather(world.sendrecv(f"rank {world.rank}", 1 - world.rank))
if world.allreduce(1) == 2 and world.rank == 0:
    print(total[0], names, flush=True)
for name in sys.argv[1:]:
    globals()[name]()
