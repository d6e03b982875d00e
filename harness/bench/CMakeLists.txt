add_library(mpisafe_harness_bench STATIC
  interleaved_launches.cpp
  bench.cpp
  complexity.cpp
  memory.cpp
  osu_text.cpp
  plan.cpp
  programs.cpp
  run_record.cpp
  paired_launches.cpp
  sweep_file.cpp
  tables.cpp)
target_link_libraries(mpisafe_harness_bench PUBLIC mpisafe_harness mpisafe_sampling)
