# Finds the MPI libraries to build for (docs/building.md). Defines MPISAFE_MPIS, the list of their names, and for each:
#   mpi::<name>               the target to link
#   mpi-<name>                the target that builds what is requested for it
#   MPISAFE_<name>_ADDED      its definition, if it came from `mpisafe add`
#   MPISAFE_<name>_COMPILER   its C compiler wrapper
#   MPISAFE_<name>_LAUNCHER   its launcher
#   MPISAFE_<name>_DIR        the directory that holds everything built for it, and its manifest, mpi.json

include(${CMAKE_CURRENT_LIST_DIR}/MpiDiscovery.cmake)

# Sets `with_environment` to the arguments that run a command with the variables of a JSON object.
function(_mpisafe_export variables)
  set(arguments ${CMAKE_COMMAND} -E env)
  string(JSON index LENGTH "${variables}")
  while(index GREATER 0)
    math(EXPR index "${index} - 1")
    string(JSON variable MEMBER "${variables}" ${index})
    string(JSON value GET "${variables}" ${variable})
    string(REPLACE ";" "\\;" value "${value}")
    list(APPEND arguments "${variable}=${value}")
  endwhile()
  set(with_environment "${arguments}" PARENT_SCOPE)
endfunction()

# Sets, in the caller, the variables that cmake/probe writes. Examines again only when something has changed.
macro(_mpisafe_probe name compiler)
  set(probe_source ${PROJECT_SOURCE_DIR}/cmake/probe)
  set(probe_build ${PROJECT_BINARY_DIR}/CMakeFiles/probe-${name})
  file(REAL_PATH "${compiler}" real_compiler)
  set(environment "{}")
  if(MPISAFE_${name}_ADDED)
    string(JSON environment GET "${MPISAFE_${name}_ADDED}" environment)
  endif()
  _mpisafe_export("${environment}")
  string(SHA1 probe_key "${compiler};${real_compiler};${MPISAFE_${name}_RUNTIME};${environment}")
  include(${probe_build}/found.cmake OPTIONAL)
  if(NOT "${cached_probe_key}" STREQUAL "${probe_key}"
      OR "${library}" IS_NEWER_THAN ${probe_build}/found.cmake
      OR ${probe_source}/CMakeLists.txt IS_NEWER_THAN ${probe_build}/found.cmake)
    file(REMOVE_RECURSE ${probe_build})
    execute_process(
      COMMAND ${with_environment} ${CMAKE_COMMAND} -S ${probe_source} -B ${probe_build} -G ${CMAKE_GENERATOR}
        -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM} -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER} -DMPI_C_COMPILER=${compiler}
        -DRUNTIME=${MPISAFE_${name}_RUNTIME}
      RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE errors)
    if(failed)
      message(FATAL_ERROR "The MPI '${name}' cannot be used through its compiler wrapper, ${compiler}.\n${errors}")
    endif()
    file(APPEND ${probe_build}/found.cmake "set(cached_probe_key ${probe_key})\n")
    include(${probe_build}/found.cmake)
  endif()
endmacro()

function(_mpisafe_write_manifest name)
  execute_process(COMMAND ${with_environment} ${launcher} --version OUTPUT_VARIABLE banner ERROR_QUIET TIMEOUT 20)
  set(launcher_kind other)
  if(banner MATCHES "Open MPI|OpenRTE|open-mpi")
    set(launcher_kind open-mpi)
  elseif(banner MATCHES "HYDRA|Intel\\(R\\) MPI")
    set(launcher_kind hydra)
  endif()
  list(FIND MPISAFE_MPIS ${name} order)
  list(TRANSFORM features REPLACE ".+" "\"\\0\"")
  list(JOIN features ", " features)
  set(manifest "{\"order\": ${order}, \"features\": [${features}]}")
  foreach(key name version standard library compiler launcher launcher_kind)
    string(REGEX REPLACE "[\"\\]" "\\\\\\0" escaped "${${key}}")
    string(JSON manifest SET "${manifest}" ${key} "\"${escaped}\"")
  endforeach()
  if(MPISAFE_${name}_ADDED)
    string(JSON manifest SET "${manifest}" added "${MPISAFE_${name}_ADDED}")
    string(JSON hosts LENGTH "${manifest}" added hosts)
    if(hosts GREATER 0 AND launcher_kind STREQUAL other)
      message(FATAL_ERROR "It is not known how ${launcher} takes hosts; give them in launcher_arguments.")
    endif()
  endif()
  file(WRITE ${MPISAFE_${name}_DIR}/mpi.json "${manifest}\n")
endfunction()

function(_mpisafe_add_mpi name)
  set(compiler ${MPISAFE_${name}_COMPILER})
  set(launcher ${MPISAFE_${name}_LAUNCHER})
  _mpisafe_probe(${name} "${compiler}")
  message(STATUS "MPI ${name}: ${version} (${compiler}, ${launcher})")
  if(EXISTS "${library}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${library})
  endif()

  add_library(mpi::${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(mpi::${name} INTERFACE ${MPI_C_INCLUDE_DIRS})
  target_compile_definitions(mpi::${name} INTERFACE ${MPI_C_COMPILE_DEFINITIONS} OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_compile_options(mpi::${name} INTERFACE ${MPI_C_COMPILE_OPTIONS})
  if(MPI_C_LINK_FLAGS)
    target_link_options(mpi::${name} INTERFACE "SHELL:${MPI_C_LINK_FLAGS}")
  endif()
  target_link_libraries(mpi::${name} INTERFACE ${MPI_C_LIBRARIES})
  add_custom_target(mpi-${name})
  _mpisafe_write_manifest(${name})
endfunction()

mpisafe_discover_mpis()

# An MPI that an earlier configure found may be gone.
file(GLOB manifests ${PROJECT_BINARY_DIR}/lib/mpisafe/*/mpi.json)
if(manifests)
  file(REMOVE ${manifests})
endif()

foreach(name IN LISTS MPISAFE_MPIS)
  set(MPISAFE_${name}_DIR ${PROJECT_BINARY_DIR}/lib/mpisafe/${name})
  _mpisafe_add_mpi(${name})
endforeach()

# Links a target against one MPI and puts it, under the given file name, in that MPI's directory.
function(mpisafe_build_for_mpi target mpi output_name)
  target_link_libraries(${target} PRIVATE mpi::${mpi})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${output_name}
    RUNTIME_OUTPUT_DIRECTORY ${MPISAFE_${mpi}_DIR}
    LIBRARY_OUTPUT_DIRECTORY ${MPISAFE_${mpi}_DIR})

  # An added library gets only what `mpisafe conform` needs, unless more was asked for.
  set(is_requested TRUE)
  if(MPISAFE_${mpi}_ADDED AND NOT output_name MATCHES "^mpisafe(-typed)?(-cases)?$")
    string(JSON is_requested GET "${MPISAFE_${mpi}_ADDED}" bench)
  endif()
  if(is_requested)
    add_dependencies(mpi-${mpi} ${target})
  else()
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL TRUE)
  endif()
endfunction()
