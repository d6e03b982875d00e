find_package(Threads REQUIRED)

foreach(mpi IN LISTS MPISAFE_MPIS)
  add_executable(differential-${mpi}
    generator/buffer.cpp generator/callbacks.cpp generator/collectives.cpp generator/communicators.cpp
    generator/context.cpp generator/files_and_windows.cpp generator/main.cpp generator/point_to_point.cpp
    generator/request_set.cpp generator/threads.cpp ${PROJECT_SOURCE_DIR}/conformance/runner/idle_yield.cpp)
  target_link_libraries(differential-${mpi} PRIVATE mpi::${mpi} Threads::Threads ${CMAKE_DL_LIBS})
  target_compile_options(differential-${mpi} PRIVATE -Og -g1)
  set_target_properties(differential-${mpi} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  if(MPISAFE_${mpi}_ADDED)
    set_target_properties(differential-${mpi} PROPERTIES EXCLUDE_FROM_ALL TRUE)
  endif()
endforeach()

mpisafe_add_pytest(test_differential.py)
