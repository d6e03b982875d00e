# Examines one MPI and writes what it learns to found.cmake. FindMPI keeps its answers in the cache, under names
# that allow one MPI only, so cmake/MpiLibraries.cmake configures this project once for each.
cmake_minimum_required(VERSION 3.25)
project(mpisafe_probe LANGUAGES C)

find_package(MPI 3.0 REQUIRED COMPONENTS C)

if(RUNTIME)
  find_library(runtime_library NAMES mpi libmpi.so.12 libmpi.so.40 PATHS ${RUNTIME} PATH_SUFFIXES lib lib64 lib/release
    NO_DEFAULT_PATH REQUIRED)
  set(MPI_C_LIBRARIES ${runtime_library})
  set(MPI_C_LINK_FLAGS "")
  set_target_properties(MPI::MPI_C PROPERTIES INTERFACE_LINK_LIBRARIES ${runtime_library} INTERFACE_LINK_OPTIONS "")
endif()

try_run(run_status compiled ${PROJECT_BINARY_DIR}/describe ${PROJECT_SOURCE_DIR}/describe.c
  LINK_LIBRARIES MPI::MPI_C ${CMAKE_DL_LIBS}
  COMPILE_OUTPUT_VARIABLE build_log RUN_OUTPUT_VARIABLE description)
if(NOT compiled OR NOT run_status EQUAL 0 OR NOT description MATCHES "([0-9]+\\.[0-9]+)\n([^\n]*)\n([^\n,]*)")
  message(FATAL_ERROR "A program built with it does not run:\n${build_log}\n${description}")
endif()
set(standard ${CMAKE_MATCH_1})
set(library "${CMAKE_MATCH_2}")
# "Open MPI v4.1.4" and "MPICH Version:   4.0.2" become "Open MPI 4.1.4" and "MPICH 4.0.2".
string(REGEX REPLACE "[ \t]+(Version[ \t]*:[ \t]*|v)([0-9])" " \\2" version "${CMAKE_MATCH_3}")
string(REGEX REPLACE "[ \t]+" " " version "${version}")
string(REGEX REPLACE "^Intel\\(R\\) MPI Library ([^ ]+).*" "Intel MPI \\1" version "${version}")

include(CheckSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_C)
function(detect_feature feature symbol)
  check_symbol_exists(${symbol} mpi.h has_${symbol})
  if(has_${symbol})
    set(features ${features} ${feature} PARENT_SCOPE)
  endif()
endfunction()
detect_feature(matched-probe MPI_Mprobe)
detect_feature(large-count MPI_Send_c)
detect_feature(partitioned MPI_Psend_init)
detect_feature(persistent-collectives MPI_Bcast_init)
detect_feature(sessions MPI_Session_init)

foreach(variable standard library version features
    MPI_C_INCLUDE_DIRS MPI_C_COMPILE_DEFINITIONS MPI_C_COMPILE_OPTIONS MPI_C_LINK_FLAGS MPI_C_LIBRARIES)
  string(APPEND found "set(${variable} [==[${${variable}}]==])\n")
endforeach()
file(WRITE ${PROJECT_BINARY_DIR}/found.cmake "${found}")
