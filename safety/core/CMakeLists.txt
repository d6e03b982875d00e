find_package(Boost 1.74 REQUIRED)
find_package(cereal REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# libbacktrace comes with GCC, in the compiler's own directory.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-libgcc-file-name OUTPUT_VARIABLE libgcc)
cmake_path(GET libgcc PARENT_PATH gcc_directory)
find_library(MPISAFE_BACKTRACE_LIBRARY libbacktrace.a HINTS ${gcc_directory} REQUIRED)
find_file(MPISAFE_BACKTRACE_HEADER backtrace.h HINTS ${gcc_directory}/include REQUIRED)

# The code that the mpisafe command shares with the layer.
add_library(mpisafe_core STATIC config/settings.cpp config/suppressions.cpp)

# The layer is loaded into users' programs, so it depends only on headers and static libraries.
add_library(mpisafe_checks STATIC
  buffers/buffer_index.cpp buffers/footprint.cpp
  collectives/argument_digest.cpp collectives/rank_argument_report.cpp
  deadlock/wait_graph.cpp
  groups/group_index.cpp
  p2p/signature_decoder.cpp p2p/signature_encoder.cpp
  platform/call_site.cpp platform/loaded_libraries.cpp platform/loaded_object.cpp
  platform/local_ranks.cpp
  platform/path_aliases.cpp platform/python_source_location.cpp
  reporting/findings_log.cpp reporting/reporter.cpp
  signature/signature.cpp signature/type_match.cpp)
target_link_libraries(mpisafe_checks
  PUBLIC mpisafe_core Boost::headers cereal::cereal fmt::fmt-header-only
  PRIVATE nlohmann_json::nlohmann_json ${MPISAFE_BACKTRACE_LIBRARY} ${CMAKE_DL_LIBS})
set_source_files_properties(platform/call_site.cpp PROPERTIES
  COMPILE_DEFINITIONS MPISAFE_BACKTRACE_HEADER="${MPISAFE_BACKTRACE_HEADER}")

set_target_properties(mpisafe_core mpisafe_checks PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
