# What `cmake --install` and `cpack` take (docs/installing.md), besides the typed API, which brings its own rules.
# The command finds lib/mpisafe relative to itself, so the prefix can be moved, and these two directories are fixed.
include(GNUInstallDirs)
set(support lib/mpisafe)
install(TARGETS mpisafe DESTINATION bin)
install(TARGETS mpisafe-asan-options mpisafe-supervisor DESTINATION ${support})
install(FILES conformance/known-failures.toml DESTINATION ${support})
install(DIRECTORY plots DESTINATION ${support}/python PATTERN __pycache__ EXCLUDE)
file(GLOB schemas CONFIGURE_DEPENDS results/*.schema.json)
install(FILES ${schemas} DESTINATION ${support}/python/results)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
# What the manual links to.
install(FILES ${schemas} results/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/results)
install(FILES conformance/known-failures.toml DESTINATION ${CMAKE_INSTALL_DOCDIR}/conformance)

set(programs mpisafe)
set(launchers "")
foreach(mpi IN LISTS MPISAFE_MPIS)
  install(FILES ${MPISAFE_${mpi}_DIR}/mpi.json DESTINATION ${support}/${mpi})
  file(REAL_PATH "${MPISAFE_${mpi}_LAUNCHER}" launcher)
  list(APPEND launchers "${launcher}")
  get_target_property(targets mpi-${mpi} MANUALLY_ADDED_DEPENDENCIES)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(NOT type STREQUAL STATIC_LIBRARY)
      install(TARGETS ${target} DESTINATION ${support}/${mpi})
      list(APPEND programs ${target})
    endif()
  endforeach()
endforeach()
# A cluster's MPI and other libraries lie outside the loader's own directories.
set_target_properties(${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH TRUE)

set(completion ${PROJECT_BINARY_DIR}/share/bash-completion/completions)
file(MAKE_DIRECTORY ${completion})
add_custom_command(OUTPUT ${completion}/mpisafe
  COMMAND mpisafe completion bash > ${completion}/mpisafe
  DEPENDS mpisafe
  VERBATIM)
add_custom_target(mpisafe_completion ALL DEPENDS ${completion}/mpisafe)
install(FILES ${completion}/mpisafe DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_VENDOR "The mpisafe project")
set(CPACK_PACKAGE_CONTACT "The mpisafe project" CACHE STRING "The maintainer that a package names")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Benchmark and conformance suite for MPI safety")
set(CPACK_PACKAGE_DESCRIPTION
  "Checks unmodified MPI programs, judges MPI libraries against the standard,\nand measures what safety costs.")
set(CPACK_PACKAGE_FILE_NAME mpisafe-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "^${PROJECT_BINARY_DIR}/" "^${PROJECT_SOURCE_DIR}/out/" __pycache__)
set(CPACK_VERBATIM_VARIABLES ON)
# Whatever the builder's umask, every user must be able to enter the directories.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

find_program(MPISAFE_DPKG_QUERY dpkg-query)
if(MPISAFE_DPKG_QUERY)
  list(APPEND CPACK_GENERATOR DEB)
  # Shared libraries are found as the package is made; these are what it runs.
  execute_process(COMMAND ${MPISAFE_DPKG_QUERY} --search ${launchers} OUTPUT_VARIABLE owners ERROR_QUIET)
  string(REGEX REPLACE ":[^\n]*\n" ", " owners "${owners}")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "${owners}python3, python3-jinja2, python3-jsonschema, python3-matplotlib")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libcereal-dev, libucx-dev")  # for find_package(mpisafe)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS bash-completion)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
endif()
include(CPack)
