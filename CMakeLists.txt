cmake_minimum_required(VERSION 3.25)
project(mpisafe VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
add_compile_options(-Wall -Wextra)
include_directories(${PROJECT_SOURCE_DIR})

option(MPISAFE_TESTS "Build the project's own tests" OFF)

set(MPISAFE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")
if(MPISAFE_SANITIZE)
  add_compile_options(-fsanitize=${MPISAFE_SANITIZE} -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${MPISAFE_SANITIZE})
endif()

include(cmake/MpiLibraries.cmake)

add_subdirectory(safety/typed)
# A project that fetches this one wants the typed API alone, and need not have the libraries that the rest uses.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

add_subdirectory(safety)
add_subdirectory(bench)
add_subdirectory(conformance)
# These cases are standard MPI too. They get the header as a user's program would, with no change to their source.
set_source_files_properties(conformance/cases/variable/variable_cases.cpp DIRECTORY conformance
  PROPERTIES COMPILE_OPTIONS "-include;${PROJECT_BINARY_DIR}/include/mpisafe/check.h")
add_subdirectory(harness)
include(cmake/Packaging.cmake)
if(MPISAFE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
