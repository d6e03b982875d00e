! Two ranks run the scenario that the argument names. A comment "finds CHECK" marks each line that must get a finding.
#include "binding.inc"

module scenarios
  USE_MPI
  integer :: rank, other, ierror, handled = 0, handled_class = 0
contains

  subroutine expect(holds, what)
    logical :: holds
    character(*) :: what
    if (holds) return
    print *, 'wrong: ', what
    error stop 3
  end subroutine

  subroutine expect_class(code, wanted)
    integer :: code, wanted, class
    call MPI_Error_class(code, class IERROR)
    call expect(class == wanted, 'error class')
  end subroutine

  subroutine special_addresses()
    integer :: all(2), total
    integer, volatile :: cell
    integer(MPI_ADDRESS_KIND) :: address(1)
    HANDLE(MPI_Datatype) :: absolute
    total = rank + 1
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD IERROR)
    all(rank + 1) = 10 + rank
    call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, 1, MPI_INTEGER, MPI_COMM_WORLD IERROR)
    call expect(total == 3 .and. all(1) == 10 .and. all(2) == 11, 'in place')
    cell = 40 + rank
    call MPI_Get_address(cell, address(1) IERROR)
    call MPI_Type_create_hindexed(1, [1], address, MPI_INTEGER, absolute IERROR)
    call MPI_Type_commit(absolute IERROR)
    call MPI_Bcast(MPI_BOTTOM, 1, absolute, 1, MPI_COMM_WORLD IERROR)
    call MPI_Type_free(absolute IERROR)
    call expect(cell == 41, 'bottom')
  end subroutine

  subroutine requests_and_statuses()
    integer, asynchronous :: sent, got(2)
    integer :: which, count
    logical :: done
    HANDLE(MPI_Request) :: requests(2)
    STATUS(status)
    sent = rank
    requests(1) = MPI_REQUEST_NULL
    call MPI_Irecv(got, 2, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, requests(2) IERROR)
    call MPI_Test(requests(2), done, status IERROR)
    call expect(.not. done, 'early test')
    call MPI_Barrier(MPI_COMM_WORLD, ierror)
    call MPI_Send(sent, 1, MPI_INTEGER, other, 7, MPI_COMM_WORLD IERROR)
    call MPI_Waitany(2, requests, which, status IERROR)
    call MPI_Get_count(status, MPI_INTEGER, count IERROR)
#if defined(F08)
    ! MPICH 4.0 counts from 0 here.
    if (which == 1) which = 2
#endif
    call expect(which == 2 .and. count == 1 .and. FIELD(status, MPI_TAG) == 7 .and. got(1) == other, 'any')
    call MPI_Recv_init(got, 2, MPI_INTEGER, other, 8, MPI_COMM_WORLD, requests(1) IERROR)
    call MPI_Send_init(sent, 1, MPI_INTEGER, other, 8, MPI_COMM_WORLD, requests(2) IERROR)
    do count = 1, 3
      sent = count
      call MPI_Startall(2, requests IERROR)
      call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE IERROR)
      call expect(got(1) == count, 'persistent')
    end do
    call MPI_Request_free(requests(1) IERROR)
    call MPI_Request_free(requests(2) IERROR)
  end subroutine

  subroutine logicals_and_strings()
    HANDLE(MPI_Comm) :: ring
    HANDLE(MPI_File) :: file
    integer :: extents(1), place(1)
    logical :: periodic(1), exists
    character(5) :: word
    call MPI_Cart_create(MPI_COMM_WORLD, 1, [2], [.true.], .false., ring IERROR)
    call MPI_Cart_get(ring, 1, extents, periodic, place IERROR)
    word = merge('hello', '     ', rank == 0)
    call MPI_Bcast(word, 5, MPI_CHARACTER, 0, ring IERROR)
    call MPI_File_open(ring, 'a name  ', MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file IERROR)
    call MPI_File_close(file IERROR)
    call MPI_Comm_free(ring IERROR)
    inquire(file='a name', exist=exists)
    call expect(periodic(1) .and. word == 'hello' .and. exists, 'logicals and strings')
  end subroutine

  subroutine sections()
    integer :: grid(3, 4), row(4), i
    grid = reshape([(i, i = 1, 12)], [3, 4])
    call MPI_Sendrecv(grid(2, :), 4, MPI_INTEGER, other, 0, row, 4, MPI_INTEGER, other, 0, MPI_COMM_WORLD, &
                      MPI_STATUS_IGNORE IERROR)
    call MPI_Sendrecv(grid(1, :), 4, MPI_INTEGER, other, 0, grid(3, :), 4, MPI_INTEGER, other, 0, MPI_COMM_WORLD, &
                      MPI_STATUS_IGNORE IERROR)
    call expect(all(row == [2, 5, 8, 11]) .and. all(grid(3, :) == [1, 4, 7, 10]), 'sections')
  end subroutine

  ! The most arguments that any call has.
  subroutine one_sided()
    integer, asynchronous :: added, before
    integer, allocatable, asynchronous :: exposed(:) ! MPICH 4.0 misplaces a window that is not aligned to 16 bytes
    HANDLE(MPI_Win) :: window
    HANDLE(MPI_Request) :: request
    exposed = [5]
    added = 1
    call MPI_Win_create(exposed, 4_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window IERROR)
    call MPI_Win_lock_all(0, window IERROR)
    ierror = -1
    call MPI_Rget_accumulate(added, 1, MPI_INTEGER, before, 1, MPI_INTEGER, other, 0_MPI_ADDRESS_KIND, 1, MPI_INTEGER, &
                             MPI_SUM, window, request, ierror)
    call expect(ierror == MPI_SUCCESS, 'last argument')
    call MPI_Wait(request, MPI_STATUS_IGNORE IERROR)
    call MPI_Win_unlock_all(window IERROR)
    call MPI_Win_free(window IERROR)
    call expect(before == 5 .and. exposed(1) == 6, 'one-sided')
  end subroutine

  subroutine ten_messages()
    integer :: i, cell
    do i = 1, 10
      if (rank == 0) call MPI_Send(i, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD IERROR)
      if (rank == 1) call MPI_Recv(cell, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE IERROR)
    end do
    call MPI_Barrier(MPI_COMM_WORLD, ierror)
  end subroutine

  subroutine send_with_tag(tag)
    integer :: tag, cell
    STATUS(status)
    call expect(tag > 32767, 'high tag')
    if (rank == 0) call MPI_Send(tag, 1, MPI_INTEGER, 1, tag, MPI_COMM_WORLD IERROR) ! finds tag-portability
    if (rank == 1) call MPI_Recv(cell, 1, MPI_INTEGER, 0, tag, MPI_COMM_WORLD, status IERROR) ! finds tag-portability
  end subroutine

  integer function read_attribute(keyval)
    integer :: keyval
    integer(MPI_ADDRESS_KIND) :: attribute
    logical :: found
    call MPI_Comm_get_attr(MPI_COMM_WORLD, keyval, attribute, found IERROR)
    call expect(found, 'predefined attribute')
    read_attribute = int(attribute)
  end function

  subroutine other_attribute()
    call expect(read_attribute(MPI_IO) /= MPI_PROC_NULL, 'MPI_IO')
    call send_with_tag(40000)
  end subroutine

#if !defined(F08)
  subroutine tag_bound_from_attr_get()
    integer :: tag
    logical :: found
    call MPI_Attr_get(MPI_COMM_WORLD, MPI_TAG_UB, tag, found, ierror)
    call expect(found, 'MPI_TAG_UB')
    call send_with_tag(tag)
  end subroutine
#endif

  subroutine faults()
    integer, asynchronous :: cells(8), got(2)
    integer :: code, i, n(2) = [1, 1], at(2) = [0, 4]
    HANDLE(MPI_Request) :: first, second
    HANDLE(MPI_Datatype) :: pair, types(2)
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN IERROR)
    cells = 0
    if (rank == 0) then
      do i = 1, 5
        call MPI_Send(cells, 4, MPI_INTEGER, 1, i, MPI_COMM_WORLD IERROR)
      end do
      call MPI_Send(cells, 1, MPI_INTEGER, 2, 0, MPI_COMM_WORLD, code) ! finds invalid-argument
      call expect_class(code, MPI_ERR_RANK)
    else
      call MPI_Recv(cells, 4, MPI_REAL, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE, code) ! finds type-mismatch
      call expect_class(code, MPI_ERR_TYPE)
      call MPI_Recv(cells(1:8:2), 4, MPI_REAL, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE, code) ! finds type-mismatch
      call MPI_Recv(cells, 3, MPI_INTEGER, 0, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE, code) ! finds truncation
      call expect_class(code, MPI_ERR_TRUNCATE)
      call MPI_Irecv(cells, 4, MPI_LOGICAL, 0, 4, MPI_COMM_WORLD, first IERROR) ! finds type-mismatch
      call MPI_Wait(first, MPI_STATUS_IGNORE, code)
      call expect_class(code, MPI_ERR_TYPE)
      call MPI_Irecv(cells, 4, MPI_INTEGER, 0, 5, MPI_COMM_WORLD, first IERROR)
      call MPI_Irecv(cells(4), 4, MPI_INTEGER, 0, 6, MPI_COMM_WORLD, second, code) ! finds buffer-overlap
      call MPI_Wait(first, MPI_STATUS_IGNORE IERROR)
      call MPI_Type_contiguous(2, MPI_REAL, pair IERROR) ! finds leak
      call MPI_Type_contiguous(3, MPI_REAL, pair IERROR) ! finds leak
    end if
    call MPI_Bcast(cells, 1, MPI_INTEGER, rank, MPI_COMM_WORLD, code) ! finds collective-mismatch
    call expect_class(code, MPI_ERR_ROOT)
    ! Bindings free their copies of the arrays of types before the ranks have compared them.
    types = merge(MPI_INTEGER, MPI_REAL, rank == 0)
    call MPI_Ialltoallw(cells, n, at, types, got, n, at, types, MPI_COMM_WORLD, first IERROR) ! finds collective-mismatch
    call MPI_Wait(first, MPI_STATUS_IGNORE, code)
    call expect_class(code, MPI_ERR_TYPE)
  end subroutine

  subroutine count_error(communicator, code)
    HANDLE(MPI_Comm) :: communicator
    integer :: code
    call expect(communicator == MPI_COMM_WORLD, 'communicator of the error')
    handled = handled + 1
    call MPI_Error_class(code, handled_class IERROR)
  end subroutine

  subroutine handler()
    HANDLE(MPI_Errhandler) :: counting
    integer :: cells(4), code
    call MPI_Comm_get_errhandler(MPI_COMM_WORLD, counting IERROR)
    call expect(counting == MPI_ERRORS_ARE_FATAL, 'first handler')
    call MPI_Comm_create_errhandler(count_error, counting IERROR)
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, counting IERROR)
    call MPI_Errhandler_free(counting IERROR)
    call MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_OTHER IERROR)
    call expect(handled == 1 .and. handled_class == MPI_ERR_OTHER, 'handler called on purpose')
    cells = 0
    call MPI_Send(cells, 4, MPI_INTEGER, other, 0, MPI_COMM_WORLD IERROR)
    call MPI_Recv(cells, 3, MPI_INTEGER, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, code) ! finds truncation
    call expect(handled == 2 .and. handled_class == MPI_ERR_TRUNCATE, 'handler after a truncation')
    call MPI_Send(cells, 4, MPI_INTEGER, other, 0, MPI_COMM_WORLD IERROR)
    call MPI_Recv(cells, 4, MPI_REAL, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, code) ! finds type-mismatch
    call expect(handled == 3 .and. handled_class == MPI_ERR_TYPE, 'handler after a mismatch')
  end subroutine

  subroutine deadlock()
    integer :: cell
    call MPI_Recv(cell, 1, MPI_INTEGER, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE IERROR) ! finds deadlock
    print *, cell
  end subroutine

  ! The layer has no wrapper of this call.
  subroutine refused()
    integer :: count
    call MPI_Cartdim_get(MPI_COMM_WORLD, count IERROR) ! finds invalid-argument
    print *, count
  end subroutine
end module

program calls
  use scenarios
  character(20) :: scenario
  call get_command_argument(1, scenario)
  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank IERROR)
  other = 1 - rank
  select case (scenario)
  case ('legal')
    call special_addresses()
    call requests_and_statuses()
    call logicals_and_strings()
    call sections()
    call one_sided()
  case ('ten_messages'); call ten_messages()
  case ('other_attribute'); call other_attribute()
  case ('comm_get_attr'); call send_with_tag(read_attribute(MPI_TAG_UB))
#if !defined(F08)
  case ('attr_get'); call tag_bound_from_attr_get()
#endif
  case ('faults'); call faults()
  case ('handler'); call handler()
  case ('deadlock'); call deadlock()
  case ('refused'); call refused()
  end select
  call MPI_Finalize(ierror)
  print *, 'finished'
end program
