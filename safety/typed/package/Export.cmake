# The package that find_package(mpisafe) reads, both in the build directory and once installed.
include(CMakePackageConfigHelpers)

# The package defines the MPI libraries that it was built with, since FindMPI might select a different one.
set(mpi_definitions "")
foreach(mpi IN LISTS MPISAFE_MPIS)
  string(APPEND mpi_definitions "set(mpisafe_${mpi}_LAUNCHER [==[${MPISAFE_${mpi}_LAUNCHER}]==])\n"
    "if(NOT TARGET mpi::${mpi})\n  add_library(mpi::${mpi} INTERFACE IMPORTED)\n")
  foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS LINK_OPTIONS LINK_LIBRARIES)
    get_property(value TARGET mpi::${mpi} PROPERTY INTERFACE_${property})
    string(APPEND mpi_definitions "  set_property(TARGET mpi::${mpi} PROPERTY INTERFACE_${property} [==[${value}]==])\n")
  endforeach()
  string(APPEND mpi_definitions "endif()\n")
endforeach()

set(package_files mpisafe-config.cmake mpisafe-config-version.cmake mpisafe-choose-mpi.cmake)
list(TRANSFORM package_files PREPEND ${PROJECT_BINARY_DIR}/)
configure_file(package/mpisafe-config.cmake.in ${PROJECT_BINARY_DIR}/mpisafe-config.cmake @ONLY)
configure_file(package/ChooseMpi.cmake ${PROJECT_BINARY_DIR}/mpisafe-choose-mpi.cmake COPYONLY)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/mpisafe-config-version.cmake COMPATIBILITY SameMinorVersion)
export(EXPORT mpisafe-targets NAMESPACE mpisafe:: FILE ${PROJECT_BINARY_DIR}/mpisafe-targets.cmake)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/mpisafe)
install(EXPORT mpisafe-targets NAMESPACE mpisafe:: DESTINATION ${package_directory})
install(FILES ${package_files} DESTINATION ${package_directory})

# The headers in their installed layout. In the build tree, programs use the sources directly.
set(staging_directory ${CMAKE_CURRENT_BINARY_DIR}/staged-headers)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.hpp ${PROJECT_SOURCE_DIR}/safety/core/*.hpp)
add_custom_command(OUTPUT ${staging_directory}/mpisafe/typed.hpp
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIRECTORY=${PROJECT_SOURCE_DIR} -DOUTPUT_DIRECTORY=${staging_directory}
    -P ${CMAKE_CURRENT_LIST_DIR}/StageHeaders.cmake
  DEPENDS ${headers} ${CMAKE_CURRENT_LIST_DIR}/StageHeaders.cmake
  VERBATIM)
add_custom_target(mpisafe_typed_headers ALL DEPENDS ${staging_directory}/mpisafe/typed.hpp)
install(DIRECTORY ${staging_directory}/mpisafe DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
