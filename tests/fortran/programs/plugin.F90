! Routines that are loaded late.
#include "binding.inc"

subroutine finish(request)
  USE_MPI
  HANDLE(MPI_Request) :: request
  call MPI_Wait(request, MPI_STATUS_IGNORE IERROR)
end subroutine

subroutine receive_reals(source)
  USE_MPI
  integer :: source
  real :: cell
  call MPI_Recv(cell, 1, MPI_REAL, source, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE IERROR) ! finds type-mismatch
end subroutine

subroutine start_unseen()
  USE_MPI
  integer :: ierror
  call PMPI_Init(ierror)
  call PMPI_Finalize(ierror)
end subroutine
