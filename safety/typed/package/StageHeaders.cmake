# cmake -DSOURCE_DIRECTORY=<repository> -DOUTPUT_DIRECTORY=<directory> -P StageHeaders.cmake
# Copies <mpisafe/typed.hpp> and every project header that it includes, directly or not, into the installed layout, and
# rewrites their #include lines to match:
#   safety/typed/api/X, safety/typed/base/X   mpisafe/typed/X
#   safety/typed/X                            mpisafe/typed/detail/X
#   safety/core/X                             mpisafe/typed/detail/core/X
cmake_minimum_required(VERSION 3.25)

function(get_installed_path header result)
  if(header MATCHES "^safety/typed/(api|base)/(.+)")
    set(${result} mpisafe/typed/${CMAKE_MATCH_2} PARENT_SCOPE)
  elseif(header MATCHES "^safety/(typed/|(core/))(.+)")
    set(${result} mpisafe/typed/detail/${CMAKE_MATCH_2}${CMAKE_MATCH_3} PARENT_SCOPE)
  else()
    message(FATAL_ERROR "An installed header includes \"${header}\", which is not in safety/typed or safety/core.")
  endif()
endfunction()

function(stage_header header installed_path)
  file(READ "${SOURCE_DIRECTORY}/${header}" text)
  string(REGEX MATCHALL "#include \"[^\"]+\"" include_lines "${text}")
  foreach(line IN LISTS include_lines)
    string(REGEX REPLACE "#include \"(.+)\"" "\\1" dependency "${line}")
    get_installed_path(${dependency} dependency_path)
    string(REPLACE "${line}" "#include <${dependency_path}>" text "${text}")
    if(NOT EXISTS "${OUTPUT_DIRECTORY}/${dependency_path}")
      stage_header(${dependency} ${dependency_path})
    endif()
  endforeach()
  file(WRITE "${OUTPUT_DIRECTORY}/${installed_path}" "${text}")
endfunction()

file(REMOVE_RECURSE "${OUTPUT_DIRECTORY}/mpisafe")
stage_header(safety/typed/include/mpisafe/typed.hpp mpisafe/typed.hpp)
