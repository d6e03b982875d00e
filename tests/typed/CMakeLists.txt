# GoogleTest programs that every rank runs; test_ranks.py launches them.
foreach(mpi IN LISTS MPISAFE_MPIS)
  set(target typed_test_${mpi})
  add_executable(${target} collectives_test.cpp corrupt_message_test.cpp main.cpp messages_test.cpp header_elision_test.cpp
    requests_test.cpp settings_test.cpp types_test.cpp)
  mpisafe_build_for_mpi(${target} ${mpi} typed-test)
  target_link_libraries(${target} PRIVATE mpisafe::typed_${mpi} mpisafe_checks GTest::gtest)
  target_compile_options(${target} PRIVATE -O0)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
endforeach()

mpisafe_add_pytest(test_benchmarks.py test_cases.py test_package.py test_ranks.py)
