#pragma once

#include <cstdlib>
#include <fstream>
#include <string>

namespace mpisafe {

// 0 if process `pid` does not exist.
inline int get_parent_pid(int pid) {
    std::ifstream status("/proc/" + std::to_string(pid) + "/status");
    for (std::string line; std::getline(status, line);) {
        if (line.starts_with("PPid:")) return std::atoi(line.c_str() + line.find(':') + 1);
    }
    return 0;
}

}  // namespace mpisafe
