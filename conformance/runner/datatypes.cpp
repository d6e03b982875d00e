#include "conformance/runner/datatypes.hpp"

#include <algorithm>
#include <array>

#include "conformance/runner/run.hpp"

namespace mpisafe::conformance {
namespace {

using MpiConstructor = std::function<bool(MPI_Datatype old, MPI_Aint extent, MPI_Datatype* newtype)>;

void append_type_map(std::vector<Element>& map, const Type& type, MPI_Aint displacement) {
    for (Element member : type.map) {
        member.offset += displacement;
        map.push_back(member);
    }
}

Type commit_type(Run& run, MPI_Datatype handle, std::vector<Element> map) {
    CALL(MPI_Type_commit, &handle);
    run.add_cleanup([handle]() mutable { CALL(MPI_Type_free, &handle); });
    MPI_Aint lower_bound = 0;
    MPI_Aint extent = 0;
    CALL(MPI_Type_get_extent, handle, &lower_bound, &extent);
    return {handle, std::move(map), extent};
}

// A type that holds a copy of `old` at each of `slots`, counted in extents of `old`.
TypeFactory make_derived(const TypeFactory& old, const std::vector<int>& slots, const MpiConstructor& make) {
    return [=](Run& run) {
        const Type inner = old(run);
        MPI_Datatype handle = MPI_DATATYPE_NULL;
        make(inner.handle, inner.extent, &handle);
        std::vector<Element> map;
        for (const int slot : slots) append_type_map(map, inner, slot * inner.extent);
        return commit_type(run, handle, std::move(map));
    };
}

std::vector<int> make_slots(int step, int count) {
    std::vector<int> slots(count);
    for (int i = 0; i < count; ++i) slots[i] = i * step;
    return slots;
}

TypeConstructor make_constructor(const std::string& name, const std::string& function, const std::string& section,
                                 const std::vector<int>& slots, const MpiConstructor& make,
                                 const std::string& missing = {}) {
    return {name, function, section, [=](const TypeFactory& old) { return make_derived(old, slots, make); }, missing};
}

}  // namespace

TypeFactory make_predefined(MPI_Datatype handle, const std::vector<Element>& map, MPI_Aint extent) {
    return [=](Run&) { return Type{handle, map, extent}; };
}

TypeFactory make_contiguous(int count, const TypeFactory& old) {
    return make_derived(old, make_slots(1, count), [count](MPI_Datatype inner, MPI_Aint, MPI_Datatype* newtype) {
        return CALL(MPI_Type_contiguous, count, inner, newtype);
    });
}

TypeFactory make_strided(int count, const TypeFactory& old) {
    return make_derived(old, make_slots(2, count), [count](MPI_Datatype inner, MPI_Aint, MPI_Datatype* newtype) {
        return CALL(MPI_Type_vector, count, 1, 2, inner, newtype);
    });
}

TypeFactory make_struct(const std::vector<TypeFactory>& members, MPI_Aint alignment) {
    return [=](Run& run) {
        std::vector<Element> map;
        std::vector<MPI_Datatype> handles;
        std::vector<MPI_Aint> displacements;
        MPI_Aint end = 0;
        for (const TypeFactory& factory : members) {
            const Type member = factory(run);
            MPI_Aint boundary = alignment;
            for (const Element& part : member.map) boundary = std::max<MPI_Aint>(boundary, part.size);
            displacements.push_back((end + boundary - 1) / boundary * boundary);
            handles.push_back(member.handle);
            append_type_map(map, member, displacements.back());
            end = displacements.back() + member.extent;
        }
        const std::vector<int> lengths(members.size(), 1);
        MPI_Datatype handle = MPI_DATATYPE_NULL;
        CALL(MPI_Type_create_struct, static_cast<int>(members.size()), lengths.data(), displacements.data(),
             handles.data(), &handle);
        return commit_type(run, handle, std::move(map));
    };
}

std::vector<TypeConstructor> list_constructors() {
    using Old = MPI_Datatype;
    using NewType = MPI_Datatype*;
    using Ints = std::array<int, 2>;
    using Addresses = std::array<MPI_Aint, 2>;
    using Counts = std::array<MPI_Count, 2>;
    return {
        {"contiguous", "MPI_Type_contiguous", "5.1.2", [](const TypeFactory& old) { return make_contiguous(4, old); }},
        {"vector", "MPI_Type_vector", "5.1.2", [](const TypeFactory& old) { return make_strided(4, old); }},
        {"struct", "MPI_Type_create_struct", "5.1.2",
         [](const TypeFactory& old) { return make_struct(std::vector<TypeFactory>(4, old), 8); }},
        make_constructor("hvector", "MPI_Type_create_hvector", "5.1.2", {0, 1, 3, 4},
                         [](Old old, MPI_Aint extent, NewType newtype) {
                             return CALL(MPI_Type_create_hvector, 2, 2, 3 * extent, old, newtype);
                         }),
        make_constructor("indexed", "MPI_Type_indexed", "5.1.2", {2, 3, 4, 0},
                         [](Old old, MPI_Aint, NewType newtype) {
                             return CALL(MPI_Type_indexed, 2, Ints{3, 1}.data(), Ints{2, 0}.data(), old, newtype);
                         }),
        make_constructor("hindexed", "MPI_Type_create_hindexed", "5.1.2", {0, 2, 3, 4},
                         [](Old old, MPI_Aint extent, NewType newtype) {
                             return CALL(MPI_Type_create_hindexed, 2, Ints{1, 3}.data(),
                                         Addresses{0, 2 * extent}.data(), old, newtype);
                         }),
        make_constructor("indexed-block", "MPI_Type_create_indexed_block", "5.1.2", {3, 4, 0, 1},
                         [](Old old, MPI_Aint, NewType newtype) {
                             return CALL(MPI_Type_create_indexed_block, 2, 2, Ints{3, 0}.data(), old, newtype);
                         }),
        make_constructor(
            "hindexed-block", "MPI_Type_create_hindexed_block", "5.1.2", {0, 1, 3, 4},
            [](Old old, MPI_Aint extent, NewType newtype) {
                return CALL(MPI_Type_create_hindexed_block, 2, 2, Addresses{0, 3 * extent}.data(), old, newtype);
            }),
        make_constructor("subarray", "MPI_Type_create_subarray", "5.1.3", {1, 2, 4, 5},
                         [](Old old, MPI_Aint, NewType newtype) {
                             return CALL(MPI_Type_create_subarray, 2, Ints{2, 3}.data(), Ints{2, 2}.data(),
                                         Ints{0, 1}.data(), MPI_ORDER_C, old, newtype);
                         }),
        make_constructor("darray", "MPI_Type_create_darray", "5.1.4", {1, 3, 5, 7},
                         [](Old old, MPI_Aint, NewType newtype) {
                             return CALL(MPI_Type_create_darray, 2, 1, 2, Ints{2, 4}.data(),
                                         Ints{MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC}.data(),
                                         Ints{MPI_DISTRIBUTE_DFLT_DARG, 1}.data(), Ints{1, 2}.data(), MPI_ORDER_C, old,
                                         newtype);
                         }),
        {"resized", "MPI_Type_create_resized", "5.1.7",
         [](const TypeFactory& old) {
             return make_derived(make_contiguous(4, old), {0}, [](Old four, MPI_Aint extent, NewType newtype) {
                 return CALL(MPI_Type_create_resized, four, 0, 2 * extent, newtype);
             });
         }},
        {"dup", "MPI_Type_dup", "5.1.10",
         [](const TypeFactory& old) {
             return make_derived(make_strided(4, old), {0},
                                 [](Old four, MPI_Aint, NewType newtype) { return CALL(MPI_Type_dup, four, newtype); });
         }},
        {"nested", "nested constructors", "5.1.2",
         [](const TypeFactory& old) {
             return make_struct({old, make_contiguous(1, make_struct({make_strided(2, old), old}))});
         }},
        make_constructor(
            "vector-c", "MPI_Type_vector_c", "5.1.2", {0, 1, 3, 4},
            [](Old old, MPI_Aint, NewType newtype) {
                return CALL_LARGE_COUNT(MPI_Type_vector_c, 2, 2, 3, old, newtype);
            },
            needs_large_count),
        make_constructor(
            "indexed-c", "MPI_Type_indexed_c", "5.1.2", {2, 3, 4, 0},
            [](Old old, MPI_Aint, NewType newtype) {
                return CALL_LARGE_COUNT(MPI_Type_indexed_c, 2, Counts{3, 1}.data(), Counts{2, 0}.data(), old, newtype);
            },
            needs_large_count),
        make_constructor(
            "struct-c", "MPI_Type_create_struct_c", "5.1.2", {0, 2, 3, 4},
            [](Old old, MPI_Aint extent, NewType newtype) {
                return CALL_LARGE_COUNT(MPI_Type_create_struct_c, 2, Counts{1, 3}.data(), Counts{0, 2 * extent}.data(),
                                        std::array{old, old}.data(), newtype);
            },
            needs_large_count),
    };
}

}  // namespace mpisafe::conformance
