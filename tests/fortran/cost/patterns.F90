! Rounds of 8-byte messages between two ranks: a ping-pong, or windows of 64 in one direction.
#include "../programs/binding.inc"

subroutine run_pattern(streams, rounds, rank, comm)
  USE_MPI
  integer :: streams, rounds, rank, round, i, ierror
  double precision, asynchronous :: cells(64)
  HANDLE(MPI_Comm) :: comm
  HANDLE(MPI_Request) :: requests(64)
  cells = 0
  do round = 1, rounds
    if (streams == 1) then
      do i = 1, 64
        if (rank == 0) call MPI_Isend(cells(i), 1, MPI_DOUBLE_PRECISION, 1, 0, comm, requests(i) IERROR)
        if (rank == 1) call MPI_Irecv(cells(i), 1, MPI_DOUBLE_PRECISION, 0, 0, comm, requests(i) IERROR)
      end do
      call MPI_Waitall(64, requests, MPI_STATUSES_IGNORE IERROR)
    else
      call pass_from(0)
    end if
    call pass_from(1)
  end do
contains
  subroutine pass_from(sender)
    integer :: sender
    if (rank == sender) call MPI_Send(cells(1), 1, MPI_DOUBLE_PRECISION, 1 - rank, 1, comm IERROR)
    if (rank /= sender) call MPI_Recv(cells(1), 1, MPI_DOUBLE_PRECISION, sender, 1, comm, MPI_STATUS_IGNORE IERROR)
  end subroutine
end subroutine
