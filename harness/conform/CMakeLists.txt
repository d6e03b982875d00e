add_library(mpisafe_harness_conform STATIC
  case_list.cpp
  conform.cpp
  termination.cpp
  classify.cpp
  known_failures.cpp
  observed_values.cpp
  result_writers.cpp
  resume.cpp
  scheduler.cpp
  batch_launch.cpp
  summary.cpp
  rank_log.cpp)
target_link_libraries(mpisafe_harness_conform PUBLIC mpisafe_harness)
