file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
# The trampolines must end in a jump, whatever the build type, and a sanitizer would add work after it.
set_source_files_properties(buffer_types/trampolines.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_OPTIONS "-O2;-fno-sanitize=all")

foreach(mpi IN LISTS MPISAFE_MPIS)
  set(target mpisafe_layer_${mpi})
  add_library(${target} SHARED ${sources})
  mpisafe_build_for_mpi(${target} ${mpi} mpisafe)
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/include)
  target_link_libraries(${target} PRIVATE mpisafe_checks)
  # One translation unit: a message passes through several files, and each call would show in the latency.
  set_target_properties(${target} PROPERTIES
    CXX_VISIBILITY_PRESET hidden
    UNITY_BUILD ON
    UNITY_BUILD_BATCH_SIZE 0
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_compile_options(${target} PRIVATE -fno-plt $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-mprfchw>)
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--as-needed LINKER:-z,defs)
endforeach()
