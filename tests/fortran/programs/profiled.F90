! Has its own wrapper of MPI_Send, and calls PMPI_ names. profiler.c wraps MPI_Barrier.
subroutine MPI_Send(buffer, count, datatype, rank, tag, communicator, ierror)
  integer :: buffer(*), count, datatype, rank, tag, communicator, ierror
  print *, 'own send'
  call PMPI_Send(buffer, count, datatype, rank, tag, communicator, ierror)
end subroutine

subroutine profiled()
  include 'mpif.h'
  integer :: rank(1), ierror
  real :: cell
  call PMPI_Init(ierror)
  call PMPI_Comm_rank(MPI_COMM_WORLD, rank(1), ierror)
  call PMPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN, ierror)
  if (rank(1) == 0) then
    call MPI_Send(rank, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, ierror)
    call MPI_Barrier(MPI_COMM_WORLD, ierror)
  else
    call PMPI_Recv(cell, 1, MPI_REAL, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierror) ! finds type-mismatch
    call PMPI_Barrier(MPI_COMM_WORLD, ierror)
  end if
  call PMPI_Finalize(ierror)
end subroutine

call profiled()
print *, 'finished'
end
