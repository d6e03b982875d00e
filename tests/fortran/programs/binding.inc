! Lets one source use mpif.h (-DHEADER), `use mpi` (-DMODULE) or `use mpi_f08` (-DF08).
#if defined(F08)
#define USE_MPI use mpi_f08
#define HANDLE(kind) type(kind)
#define STATUS(name) type(MPI_Status) :: name
#define FIELD(status, name) status%name
#define IERROR
#else
#define HANDLE(kind) integer
#define STATUS(name) integer :: name(MPI_STATUS_SIZE)
#define FIELD(status, name) status(name)
#define IERROR , ierror
#endif
#if defined(MODULE)
#define USE_MPI use mpi
#elif defined(HEADER)
#define USE_MPI include 'mpif.h'
#endif
