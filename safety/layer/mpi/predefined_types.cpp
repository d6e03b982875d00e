// Builds the signature of each predefined datatype.
#include "safety/layer/mpi/predefined_types.hpp"

#include <algorithm>
#include <type_traits>

namespace mpisafe {

std::uint64_t get_type_size(MPI_Datatype type) {
    MPI_Count size = 0;
    PMPI_Type_size_x(type, &size);
    return size;
}

std::vector<std::pair<MPI_Datatype, Signature>> predefined_types() {
    std::vector<std::pair<MPI_Datatype, Signature>> types;
    const auto find = [&](MPI_Datatype type) {
        return std::ranges::find_if(types, [&](const auto& entry) { return entry.first == type; });
    };
    const auto is_new = [&](MPI_Datatype type) { return type != MPI_DATATYPE_NULL && find(type) == types.end(); };
    const auto add = [&](Encoding encoding, std::initializer_list<std::pair<MPI_Datatype, const char*>> named) {
        for (const auto& [type, name] : named) {
            if (is_new(type) && get_type_size(type) != 0)
                types.emplace_back(type, Signature::basic(name, encoding, get_type_size(type)));
        }
    };
    const auto add_pair = [&](MPI_Datatype pair, MPI_Datatype first, MPI_Datatype second) {
        if (!is_new(pair) || find(first) == types.end() || find(second) == types.end()) return;
        const bool padded = static_cast<std::uint64_t>(Extent(pair).length) != get_type_size(pair);
        types.emplace_back(pair, Signature::record({find(first)->second, find(second)->second}, padded));
    };

    const Encoding character = std::is_signed_v<char> ? Encoding::signed_integer : Encoding::unsigned_integer;
    add(Encoding::signed_integer,
        {MPISAFE_NAMED(MPI_SIGNED_CHAR), MPISAFE_NAMED(MPI_SHORT), MPISAFE_NAMED(MPI_INT), MPISAFE_NAMED(MPI_LONG),
         MPISAFE_NAMED(MPI_LONG_LONG), MPISAFE_NAMED(MPI_INT8_T), MPISAFE_NAMED(MPI_INT16_T),
         MPISAFE_NAMED(MPI_INT32_T), MPISAFE_NAMED(MPI_INT64_T), MPISAFE_NAMED(MPI_AINT), MPISAFE_NAMED(MPI_OFFSET),
         MPISAFE_NAMED(MPI_COUNT), MPISAFE_NAMED(MPI_WCHAR), MPISAFE_NAMED(MPI_INTEGER)});
    add(Encoding::unsigned_integer,
        {MPISAFE_NAMED(MPI_UNSIGNED_CHAR), MPISAFE_NAMED(MPI_UNSIGNED_SHORT), MPISAFE_NAMED(MPI_UNSIGNED),
         MPISAFE_NAMED(MPI_UNSIGNED_LONG), MPISAFE_NAMED(MPI_UNSIGNED_LONG_LONG), MPISAFE_NAMED(MPI_UINT8_T),
         MPISAFE_NAMED(MPI_UINT16_T), MPISAFE_NAMED(MPI_UINT32_T), MPISAFE_NAMED(MPI_UINT64_T)});
    add(character, {MPISAFE_NAMED(MPI_CHAR), MPISAFE_NAMED(MPI_CHARACTER)});
    add(Encoding::real, {MPISAFE_NAMED(MPI_FLOAT), MPISAFE_NAMED(MPI_DOUBLE), MPISAFE_NAMED(MPI_REAL),
                         MPISAFE_NAMED(MPI_DOUBLE_PRECISION)});
    add(Encoding::extended_real, {MPISAFE_NAMED(MPI_LONG_DOUBLE)});
    add(Encoding::complex,
        {MPISAFE_NAMED(MPI_C_FLOAT_COMPLEX), MPISAFE_NAMED(MPI_C_DOUBLE_COMPLEX), MPISAFE_NAMED(MPI_CXX_FLOAT_COMPLEX),
         MPISAFE_NAMED(MPI_CXX_DOUBLE_COMPLEX), MPISAFE_NAMED(MPI_COMPLEX), MPISAFE_NAMED(MPI_DOUBLE_COMPLEX)});
    add(Encoding::extended_complex,
        {MPISAFE_NAMED(MPI_C_LONG_DOUBLE_COMPLEX), MPISAFE_NAMED(MPI_CXX_LONG_DOUBLE_COMPLEX)});
    add(Encoding::boolean, {MPISAFE_NAMED(MPI_C_BOOL), MPISAFE_NAMED(MPI_CXX_BOOL)});
    add(Encoding::logical, {MPISAFE_NAMED(MPI_LOGICAL)});
    add(Encoding::byte, {MPISAFE_NAMED(MPI_BYTE)});
    add(Encoding::any, {MPISAFE_NAMED(MPI_PACKED)});
    // Optional in the standard.
#if defined(MPI_INTEGER1) && defined(MPI_INTEGER2) && defined(MPI_INTEGER4) && defined(MPI_INTEGER8)
    add(Encoding::signed_integer, {MPISAFE_NAMED(MPI_INTEGER1), MPISAFE_NAMED(MPI_INTEGER2),
                                   MPISAFE_NAMED(MPI_INTEGER4), MPISAFE_NAMED(MPI_INTEGER8)});
#endif
#if defined(MPI_REAL4) && defined(MPI_REAL8)
    add(Encoding::real, {MPISAFE_NAMED(MPI_REAL4), MPISAFE_NAMED(MPI_REAL8)});
#endif
#if defined(MPI_REAL16)
    add(Encoding::real, {MPISAFE_NAMED(MPI_REAL16)});
#endif
#if defined(MPI_COMPLEX8) && defined(MPI_COMPLEX16)
    add(Encoding::complex, {MPISAFE_NAMED(MPI_COMPLEX8), MPISAFE_NAMED(MPI_COMPLEX16)});
#endif
#if defined(MPI_COMPLEX32)
    add(Encoding::complex, {MPISAFE_NAMED(MPI_COMPLEX32)});
#endif

    add_pair(MPI_2INT, MPI_INT, MPI_INT);
    add_pair(MPI_SHORT_INT, MPI_SHORT, MPI_INT);
    add_pair(MPI_LONG_INT, MPI_LONG, MPI_INT);
    add_pair(MPI_FLOAT_INT, MPI_FLOAT, MPI_INT);
    add_pair(MPI_DOUBLE_INT, MPI_DOUBLE, MPI_INT);
    add_pair(MPI_LONG_DOUBLE_INT, MPI_LONG_DOUBLE, MPI_INT);
    add_pair(MPI_2INTEGER, MPI_INTEGER, MPI_INTEGER);
    add_pair(MPI_2REAL, MPI_REAL, MPI_REAL);
    add_pair(MPI_2DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION);
    return types;
}

}  // namespace mpisafe
