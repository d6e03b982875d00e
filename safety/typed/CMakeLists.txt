# The typed API: mpisafe::typed_<name> for each MPI, and mpisafe::typed for the one that MPISAFE_MPI names.
find_package(Boost 1.74 REQUIRED)
find_package(cereal REQUIRED)
find_path(MPISAFE_UCX_INCLUDE_DIR ucp/api/ucp.h)
find_library(MPISAFE_UCP_LIBRARY ucp)
find_library(MPISAFE_UCS_LIBRARY ucs)
include(GNUInstallDirs)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB_RECURSE ucx_sources CONFIGURE_DEPENDS ucx_*.cpp)
list(REMOVE_ITEM sources ${ucx_sources})
if(MPISAFE_UCX_INCLUDE_DIR AND MPISAFE_UCP_LIBRARY AND MPISAFE_UCS_LIBRARY)
  set(has_ucx TRUE)
else()
  set(has_ucx FALSE)
  message(STATUS "UCX was not found, so the typed API will have its MPI transport only")
endif()
# Separate object files, so that a program that creates no UcxCommunicator references no UCX symbol.
set_source_files_properties(${ucx_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

foreach(mpi IN LISTS MPISAFE_MPIS)
  set(target mpisafe_typed_${mpi})
  add_library(${target} STATIC ${sources})
  add_library(mpisafe::typed_${mpi} ALIAS ${target})
  mpisafe_build_for_mpi(${target} ${mpi} mpisafe-typed)
  target_link_libraries(${target} PUBLIC mpi::${mpi} cereal::cereal)
  target_include_directories(${target} SYSTEM PRIVATE ${Boost_INCLUDE_DIRS})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

  # A process can load only one UCX, and a library from `mpisafe add` may link a different one.
  if(has_ucx AND NOT MPISAFE_${mpi}_ADDED)
    target_sources(${target} PRIVATE ${ucx_sources})
    target_compile_definitions(${target} PUBLIC MPISAFE_HAS_UCX=1)
    target_include_directories(${target} SYSTEM PUBLIC ${MPISAFE_UCX_INCLUDE_DIR})
    target_link_libraries(${target} PUBLIC ${MPISAFE_UCP_LIBRARY} ${MPISAFE_UCS_LIBRARY})
  else()
    target_compile_definitions(${target} PUBLIC MPISAFE_HAS_UCX=0)
  endif()

  # One translation unit without symbol interposition, since each function call adds measurable latency.
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME typed_${mpi}
    ARCHIVE_OUTPUT_DIRECTORY ${MPISAFE_${mpi}_DIR}
    POSITION_INDEPENDENT_CODE ON
    UNITY_BUILD ON
    UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${target} PRIVATE -fno-plt -fno-semantic-interposition)
  install(TARGETS ${target} EXPORT mpisafe-targets ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/mpisafe/${mpi})
endforeach()

include(package/ChooseMpi.cmake)
mpisafe_choose_mpi(mpisafe_typed_ ${MPISAFE_MPIS})
set(mpisafe_LAUNCHER ${MPISAFE_${mpisafe_MPI}_LAUNCHER} CACHE INTERNAL "The launcher that goes with mpisafe::typed")
include(package/Export.cmake)
