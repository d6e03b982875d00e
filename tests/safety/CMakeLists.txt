mpisafe_add_gtest(safety_core_test SOURCES core_test.cpp footprint_test.cpp signature_codec_test.cpp
  argument_digest_test.cpp LIBRARIES mpisafe_checks)
mpisafe_add_pytest(test_collectives.py test_findings.py test_legal.py test_misuse.py test_traffic.py test_waits.py)
add_subdirectory(groups)
mpisafe_add_pytest(test_instruction_count.py test_late_updates.py test_transparency.py test_one_sided.py test_variables.py
  test_function_table.py)

# Its test builds this program. The target tells clang-tidy the flags.
list(GET MPISAFE_MPIS 0 any_mpi)
add_library(safety_variables_program OBJECT EXCLUDE_FROM_ALL programs/variables.cpp)
target_link_libraries(safety_variables_program PRIVATE mpi::${any_mpi})
