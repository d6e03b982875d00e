include(CheckCXXSourceCompiles)
include(CheckCXXSymbolExists)
find_package(Threads REQUIRED)

file(GLOB runner_sources CONFIGURE_DEPENDS runner/*.cpp)
file(GLOB_RECURSE case_sources CONFIGURE_DEPENDS cases/*.cpp)
# Filling and checking buffers is the only hot loop. The rest compiles much faster without optimization.
set_source_files_properties(runner/buffer.cpp PROPERTIES COMPILE_OPTIONS -O2)

foreach(mpi IN LISTS MPISAFE_MPIS)
  # Linking any set of cases with this library gives a case program.
  add_library(case-runner-${mpi} STATIC ${runner_sources})
  target_link_libraries(case-runner-${mpi} PUBLIC mpi::${mpi} Threads::Threads ${CMAKE_DL_LIBS})
  add_executable(cases-${mpi} ${case_sources})
  mpisafe_build_for_mpi(cases-${mpi} ${mpi} mpisafe-cases)
  target_link_libraries(cases-${mpi} PRIVATE case-runner-${mpi})
  # Line tables let a checker name the call.
  target_compile_options(case-runner-${mpi} PUBLIC -O0 -g1)

  # Libraries implement MPI 4 incrementally, so MPI_VERSION does not say which functions exist.
  set(CMAKE_REQUIRED_LIBRARIES mpi::${mpi})
  set(CMAKE_REQUIRED_QUIET ON)
  foreach(function MPI_Send_c MPI_Bcast_init MPI_Isendrecv)
    check_cxx_symbol_exists(${function} mpi.h MPISAFE_${mpi}_HAS_${function})
    string(TOUPPER HAVE_${function} macro)
    target_compile_definitions(case-runner-${mpi} PUBLIC ${macro}=$<BOOL:${MPISAFE_${mpi}_HAS_${function}}>)
  endforeach()
  # Some libraries declare the ULFM functions but cannot survive a process failure. Those that can define MPIX_FT.
  check_cxx_source_compiles("
    #include <mpi.h>
    #if __has_include(<mpi-ext.h>)
    #include <mpi-ext.h>
    #endif
    int main() { return MPIX_Comm_ack_failed(MPI_COMM_WORLD, MPIX_FT, nullptr); }" MPISAFE_${mpi}_HAS_ULFM)
  target_compile_definitions(case-runner-${mpi} PUBLIC HAVE_ULFM=$<BOOL:${MPISAFE_${mpi}_HAS_ULFM}>)
endforeach()

add_subdirectory(typed)

configure_file(known-failures.toml ${PROJECT_BINARY_DIR}/lib/mpisafe/known-failures.toml COPYONLY)
