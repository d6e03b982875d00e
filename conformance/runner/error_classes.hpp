// The standard's error classes, by name.
#pragma once

#include <span>
#include <string>

namespace mpisafe::conformance {

struct NamedConstant {
    int value;
    const char* name;
};
#define NAMED(constant) \
    NamedConstant { constant, #constant }

// Those of MPI 3.0, which every library has, apart from the tool interface's.
std::span<const NamedConstant> list_standard_error_classes();

// The class of an error code, such as "MPI_ERR_COUNT".
std::string get_error_class_name(int code);

}  // namespace mpisafe::conformance
