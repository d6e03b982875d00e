find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# The harness samples interleaved launches by the same rules.
add_library(mpisafe_sampling STATIC sampling/rounds.cpp sampling/statistics.cpp)
target_link_libraries(mpisafe_sampling PUBLIC nlohmann_json::nlohmann_json)

# Code that needs no MPI is compiled once for all libraries.
file(GLOB core_sources CONFIGURE_DEPENDS core/*.cpp)
add_library(mpisafe_bench_core STATIC ${core_sources})
target_link_libraries(mpisafe_bench_core PUBLIC benchmark::benchmark mpisafe_sampling PRIVATE CLI11::CLI11)
# It runs once, and CLI11 takes long to optimize.
set_source_files_properties(core/options.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(core/driver.cpp
  PROPERTIES COMPILE_DEFINITIONS MPISAFE_MIN_TIME_HAS_UNIT=$<VERSION_GREATER_EQUAL:${benchmark_VERSION},1.8>)
set_target_properties(mpisafe_bench_core mpisafe_sampling PROPERTIES POSITION_INDEPENDENT_CODE ON)

function(add_benchmark_program target mpi output_name)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE mpisafe_bench_program_${mpi})
  # Only in position-independent code does the address of MPI_x tell which library defines it.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  mpisafe_build_for_mpi(${target} ${mpi} ${output_name})
endfunction()

include(typed/BoostMpi.cmake)

# A workload registers itself, so a new file in these directories needs no further change.
file(GLOB message_sources CONFIGURE_DEPENDS messages/*.cpp)
file(GLOB group_sources CONFIGURE_DEPENDS groups/*.cpp)
set_source_files_properties(messages/header_calls.cpp PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/include)

foreach(mpi IN LISTS MPISAFE_MPIS)
  add_library(mpisafe_bench_program_${mpi} STATIC EXCLUDE_FROM_ALL mpi/program.cpp mpi/rank_coordinator.cpp mpi/introspection.cpp)
  target_link_libraries(mpisafe_bench_program_${mpi} PUBLIC mpisafe_bench_core mpi::${mpi} ${CMAKE_DL_LIBS})
  set_target_properties(mpisafe_bench_program_${mpi} PROPERTIES POSITION_INDEPENDENT_CODE ON)

  add_benchmark_program(mpisafe_bench_${mpi} ${mpi} mpisafe-bench ${message_sources})
  add_benchmark_program(mpisafe_bench_typed_${mpi} ${mpi} mpisafe-bench-typed typed/main.cpp)
  target_link_libraries(mpisafe_bench_typed_${mpi} PRIVATE mpisafe::typed_${mpi})
  add_boost_mpi(mpisafe_bench_typed_${mpi} ${mpi})
  add_benchmark_program(mpisafe_bench_groups_${mpi} ${mpi} mpisafe-bench-groups ${group_sources})
  target_link_libraries(mpisafe_bench_groups_${mpi} PRIVATE mpisafe_checks)
  # Exports the interposed function of groups/idle_yield.cpp. One translation unit builds faster.
  set_target_properties(mpisafe_bench_groups_${mpi} PROPERTIES ENABLE_EXPORTS ON UNITY_BUILD ON)

  add_executable(mpisafe_bench_startup_${mpi} startup/main.c)
  target_link_libraries(mpisafe_bench_startup_${mpi} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(mpisafe_bench_startup_${mpi} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  mpisafe_build_for_mpi(mpisafe_bench_startup_${mpi} ${mpi} mpisafe-bench-startup)
endforeach()
