// Datatypes, each with an independently computed type map, so that data is verified without relying on the library.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

namespace mpisafe::conformance {

class Run;

// One basic element of a type map. Its value is a small whole number, which every basic type can hold.
struct Element {
    MPI_Aint offset;
    int size;
    void (*store)(void* address, int value);
    bool (*equals)(const void* address, int value);
};

struct Type {
    MPI_Datatype handle;
    std::vector<Element> map;
    MPI_Aint extent;
};

// Cases are defined before MPI_Init, so they hold factories instead of handles. The Run frees what a factory creates.
using TypeFactory = std::function<Type(Run&)>;

template <class T>
Element make_element(MPI_Aint offset = 0) {
    return {offset, sizeof(T),
            [](void* address, int value) {
                const T typed = static_cast<T>(value);
                std::memcpy(address, &typed, sizeof(T));
            },
            [](const void* address, int value) {
                T typed;
                std::memcpy(&typed, address, sizeof(T));
                return typed == static_cast<T>(value);
            }};
}

TypeFactory make_predefined(MPI_Datatype handle, const std::vector<Element>& map, MPI_Aint extent);

template <class T>
TypeFactory make_basic(MPI_Datatype handle) {
    return make_predefined(handle, {make_element<T>()}, sizeof(T));
}

// For the pair types, such as MPI_2INT and MPI_DOUBLE_INT.
template <class T>
TypeFactory make_int_pair(MPI_Datatype handle) {
    struct Pair {
        T value;
        int index;
    };
    return make_predefined(handle, {make_element<T>(), make_element<int>(offsetof(Pair, index))}, sizeof(Pair));
}

inline const TypeFactory int_type = make_basic<int>(MPI_INT);
inline const TypeFactory float_type = make_basic<float>(MPI_FLOAT);
inline const TypeFactory double_type = make_basic<double>(MPI_DOUBLE);
inline const TypeFactory byte_type = make_basic<unsigned char>(MPI_BYTE);

TypeFactory make_contiguous(int count, const TypeFactory& old);
// Every second element.
TypeFactory make_strided(int count, const TypeFactory& old);
// A struct of `members`, each at its natural alignment or at `alignment`, whichever is larger.
TypeFactory make_struct(const std::vector<TypeFactory>& members, MPI_Aint alignment = 1);

// An MPI type constructor, used to build a datatype of four `old` elements.
struct TypeConstructor {
    std::string name;
    std::string function;
    std::string section;
    std::function<TypeFactory(const TypeFactory& old)> derive_from;
    std::string missing{};
};
std::vector<TypeConstructor> list_constructors();

}  // namespace mpisafe::conformance
