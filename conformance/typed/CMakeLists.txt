# The family `typed`. It is a separate program, so that mpisafe-cases depends only on standard MPI.
foreach(mpi IN LISTS MPISAFE_MPIS)
  set(target typed-cases-${mpi})
  add_executable(${target} collective_cases.cpp message_cases.cpp)
  mpisafe_build_for_mpi(${target} ${mpi} mpisafe-typed-cases)
  target_link_libraries(${target} PRIVATE case-runner-${mpi} mpisafe::typed_${mpi})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
endforeach()
