// Tags select benchmarks for the parts of the built-in plan of `mpisafe bench` (harness/bench/plan.cpp).
// A benchmark without tags runs once in a full run, over the library's default transport.
#pragma once

namespace mpisafe::bench::tags {

inline constexpr const char* quick = "quick";                        // part of a quick run
inline constexpr const char* tcp = "tcp";                            // a full run repeats it over TCP
inline constexpr const char* quick_tcp = "quick-tcp";                // a quick run does
inline constexpr const char* many_ranks = "many-ranks";              // a full run repeats it on 4, 8 and 16 ranks
inline constexpr const char* quick_many_ranks = "quick-many-ranks";  // a quick or oversubscribed run does
inline constexpr const char* headline = "headline";                  // printed in the summary of a large run
inline constexpr const char* checker = "checker";                    // can be timed under an external checker

}  // namespace mpisafe::bench::tags
