# The generator runs while CMake configures, so that every target and the linters find its output. The build runs CMake
# again when an input changes.
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  api/functions.toml api/function_table.py api/generate_sources.py include/mpisafe/check.h.in)
execute_process(
  COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/api/generate_sources.py
    ${PROJECT_BINARY_DIR}/include/mpisafe
  COMMAND_ERROR_IS_FATAL ANY)

add_subdirectory(core)
add_subdirectory(layer)

include(GNUInstallDirs)
install(FILES ${PROJECT_BINARY_DIR}/include/mpisafe/check.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/mpisafe)
