find_package(GTest REQUIRED)

# The first Python on PATH need not be the one that has the system's packages.
function(_mpisafe_has_test_modules result python)
  execute_process(COMMAND ${python} -c "import jinja2, jsonschema, matplotlib, pytest"
    RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(MPISAFE_TEST_PYTHON python3 VALIDATOR _mpisafe_has_test_modules)
if(NOT MPISAFE_TEST_PYTHON)
  message(FATAL_ERROR "The tests need a python3 with jinja2, jsonschema, matplotlib and pytest.")
endif()

# mpisafe_add_pytest(test_x.py...): one CTest test for each file, named <folder>/<file>. See conftest.py.
function(mpisafe_add_pytest)
  get_filename_component(part ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  foreach(file IN LISTS ARGN)
    get_filename_component(stem ${file} NAME_WE)
    add_test(NAME ${part}/${stem}
      COMMAND ${MPISAFE_TEST_PYTHON} -B -m pytest -q --tb=short -p no:cacheprovider --import-mode=importlib
        ${CMAKE_CURRENT_SOURCE_DIR}/${file}
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${part}/${stem} PROPERTIES ENVIRONMENT "MPISAFE_BUILD=${PROJECT_BINARY_DIR}" TIMEOUT 900)
  endforeach()
endfunction()

# mpisafe_add_gtest(<target> SOURCES ... LIBRARIES ...): a GoogleTest program, as one CTest test.
function(mpisafe_add_gtest target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${target} ${arg_SOURCES})
  target_link_libraries(${target} PRIVATE ${arg_LIBRARIES} GTest::gtest_main)
  # Beside bin/, so that the harness's code finds lib/mpisafe.
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${target} COMMAND ${target})
  set_tests_properties(${target} PROPERTIES TIMEOUT 300)
endfunction()

add_subdirectory(differential)

# Libraries from `mpisafe add` are there to be judged, not to run the other tests.
foreach(mpi IN LISTS MPISAFE_MPIS)
  if(MPISAFE_${mpi}_ADDED)
    list(REMOVE_ITEM MPISAFE_MPIS ${mpi})
  endif()
endforeach()

add_subdirectory(architecture)
add_subdirectory(safety)
add_subdirectory(fortran)
add_subdirectory(harness)
add_subdirectory(bench)
add_subdirectory(conformance)
add_subdirectory(typed)
add_subdirectory(cluster)
add_subdirectory(endurance)
add_subdirectory(applications)
