find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)

# The harness waits for other processes; optimizing it further would only lengthen the build.
add_compile_options($<$<CONFIG:Release>:-O1>)

add_custom_target(mpisafe_build_info
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/build_info.cpp
    -DVERSION=${PROJECT_VERSION} "-DCOMPILER=${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}"
    -DBUILD_TYPE=$<CONFIG> -P ${PROJECT_SOURCE_DIR}/cmake/WriteBuildInfo.cmake
  BYPRODUCTS build_info.cpp
  COMMENT "Recording the commit"
  VERBATIM)

add_executable(mpisafe-supervisor launch/supervisor.cpp)
set_target_properties(mpisafe-supervisor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/mpisafe)

add_library(mpisafe-asan-options MODULE launch/asan_options.c)
target_compile_options(mpisafe-asan-options PRIVATE -fno-sanitize=all)
target_link_options(mpisafe-asan-options PRIVATE -fno-sanitize=all)
set_target_properties(mpisafe-asan-options PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/mpisafe)

file(GLOB library_sources CONFIGURE_DEPENDS
  compare/*.cpp config/*.cpp launch/*.cpp results/*.cpp run/*.cpp suite/*.cpp support/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/launch/supervisor\\.cpp$")
add_library(mpisafe_harness STATIC ${CMAKE_CURRENT_BINARY_DIR}/build_info.cpp ${library_sources})
target_link_libraries(mpisafe_harness
  PUBLIC mpisafe_core fmt::fmt nlohmann_json::nlohmann_json pugixml::pugixml tomlplusplus::tomlplusplus
    Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(mpisafe_harness mpisafe_build_info mpisafe-asan-options mpisafe-supervisor)

add_subdirectory(bench)
add_subdirectory(conform)

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.cpp commands/*.cpp)
add_executable(mpisafe ${command_sources})
target_link_libraries(mpisafe PRIVATE mpisafe_harness_bench mpisafe_harness_conform CLI11::CLI11)
# This code runs once, and CLI11 is slow to optimize.
target_compile_options(mpisafe PRIVATE -O0)
set_target_properties(mpisafe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Most of the compile time goes into the same few large headers, so each target is one translation unit.
set_target_properties(mpisafe mpisafe_harness mpisafe_harness_bench mpisafe_harness_conform
  PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/build_info.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# `mpisafe report` imports the plots package from here.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/mpisafe/python)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/plots ${PROJECT_BINARY_DIR}/lib/mpisafe/python/plots SYMBOLIC)
