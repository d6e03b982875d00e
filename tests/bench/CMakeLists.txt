mpisafe_add_gtest(bench_measurement_test SOURCES measurement_test.cpp LIBRARIES mpisafe_bench_core)
mpisafe_add_gtest(bench_sweep_test SOURCES sweep_test.cpp LIBRARIES mpisafe_harness_bench)

foreach(mpi IN LISTS MPISAFE_MPIS)
  add_library(mock_layer_${mpi} MODULE mock_layer.cpp)
  mpisafe_build_for_mpi(mock_layer_${mpi} ${mpi} mock-layer)
  add_dependencies(bench_sweep_test mock_layer_${mpi} mpisafe_bench_${mpi} mpisafe_bench_typed_${mpi}
    mpisafe_bench_groups_${mpi} mpisafe_bench_startup_${mpi})
endforeach()

mpisafe_add_pytest(test_program.py test_command.py test_sweeps.py test_group_scaling.py)
add_subdirectory(../plots plots)
