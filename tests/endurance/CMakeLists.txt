list(GET MPISAFE_MPIS 0 any_mpi)
add_library(fuzz_targets STATIC fuzz_targets.cpp)
target_link_libraries(fuzz_targets PRIVATE mpisafe_checks mpisafe_harness_conform mpisafe::typed_${any_mpi})
mpisafe_add_gtest(fuzz_test SOURCES fuzz_test.cpp LIBRARIES fuzz_targets)

# fuzz.sh builds this one, with Clang.
add_executable(mpisafe-fuzzer EXCLUDE_FROM_ALL libfuzzer.cpp)
target_link_libraries(mpisafe-fuzzer PRIVATE fuzz_targets)
target_link_options(mpisafe-fuzzer PRIVATE -fsanitize=fuzzer)
foreach(target fuzz_targets fuzz_test)
  target_compile_options(${target} PRIVATE -O0)
endforeach()

mpisafe_add_pytest(test_files.py test_huge_types.py test_memory.py)
