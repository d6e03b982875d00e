// Defines the source location that a finding prints.
#pragma once

#include <string>

namespace mpisafe {

struct SourceLocation {
    std::string file;  // the path as the compiler or interpreter recorded it; empty without debug information
    int line = 0;
    std::string function;       // "exchange()"
    std::string placeholder{};  // printed in place of an unknown file and line
    std::string remark{};       // printed last, in parentheses

    // "halo.c:41 in exchange()"
    std::string to_string() const {
        std::string text = file.empty() ? placeholder : file.substr(file.rfind('/') + 1) + ':' + std::to_string(line);
        if (!function.empty()) text += " in " + function;
        return remark.empty() ? text : text + " (" + remark + ')';
    }
};

}  // namespace mpisafe
