// The readers of bytes that another process wrote, as fuzz_test.cpp and libFuzzer both try them.
#pragma once

#include <cstdlib>
#include <map>
#include <string>
#include <vector>

namespace mpisafe::fuzz {

struct Target {
    std::vector<std::string> (*examples)();  // inputs that are accepted
    // Says whether the input was accepted. To throw, hang, crash or allocate beyond reason is a fault.
    bool (*read)(const std::string& input);
};

std::map<std::string, Target> targets();

inline void require(bool condition) {
    if (!condition) std::abort();
}

}  // namespace mpisafe::fuzz
