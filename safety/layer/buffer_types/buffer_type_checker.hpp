// Compares the element type and size of a buffer, as <mpisafe/check.h> reports them, with its datatype and count.
#pragma once

#include <mpi.h>

#include <array>
#include <cstdint>

#include "safety/core/reporting/reporter.hpp"
#include "safety/layer/objects/datatypes.hpp"

#define MPISAFE_PROTOCOL_ONLY
#include "mpisafe/check.h"

namespace mpisafe {

// What the header reports about the call that a thread is about to make; see mpisafe_router.
struct CallAnnotation {
    mpisafe_function function = nullptr;
    const char* text = nullptr;
    unsigned elements = 0;
    std::array<std::size_t, 3> object_sizes{};
};

// Checks the buffers of one call, which are indexed as in the annotation. Use under the Lock.
class BufferTypeChecker {
public:
    BufferTypeChecker(const CallAnnotation& annotation, const CallSite& site) : annotation_(annotation), site_(site) {}

    // `count` items, which start `items` extents and `bytes` bytes past the address.
    void check_buffer(int index, const void* address, Offset count, MPI_Datatype type, Offset items = 0,
                      Offset bytes = 0) {
        if (count <= 0 || address == nullptr || address == MPI_IN_PLACE) return;
        const Datatype* datatype = datatypes->find(type);
        if (datatype == nullptr || datatype->bytes == 0) return;
        checked_ = true;
        const Offset end = datatype->span(count, items * datatype->extent + bytes).end;
        if (end > annotation_.object_sizes[index] || !may_hold(get_element(index), datatype->signature.unit->digest()))
            [[unlikely]]
            check_slow_path(index, *datatype, static_cast<std::uint64_t>(count), end, bytes);
    }

    bool has_failed() const { return failed_; }
    // False too if no buffer was significant.
    bool has_passed() const { return checked_ && !failed_; }

private:
    unsigned get_element(int index) const { return (annotation_.elements >> (8 * index)) & UINT8_MAX; }

    // Whether the datatype has a basic type that such an element can be.
    static bool may_hold(unsigned element, const Digest& digest) {
        constexpr auto bit = [](Encoding encoding) { return 1U << static_cast<unsigned>(encoding); };
        constexpr unsigned integers = bit(Encoding::signed_integer) | bit(Encoding::unsigned_integer);
        constexpr unsigned logical = bit(Encoding::logical);
        static constexpr std::array<unsigned, 8> encodings_of_kind{0,
                                                                   bit(Encoding::signed_integer) | logical,
                                                                   bit(Encoding::unsigned_integer) | logical,
                                                                   bit(Encoding::real),
                                                                   bit(Encoding::extended_real),
                                                                   bit(Encoding::boolean) | integers,
                                                                   integers,
                                                                   integers | logical};
        const unsigned size = element & ~MPISAFE_KIND_BITS;
        return element == 0 || (digest.encodings & (bit(Encoding::byte) | bit(Encoding::any))) != 0 ||
               ((digest.encodings & encodings_of_kind[element / MPISAFE_SIGNED]) != 0 &&
                (digest.widths & size) == size);
    }

    void check_slow_path(int index, const Datatype& datatype, std::uint64_t count, Offset end, Offset bytes);

    const CallAnnotation& annotation_;
    CallSite site_;
    bool checked_ = false;
    bool failed_ = false;
};

// The object whose error handler a rejected call runs.
struct ErrorDestination {
    MPI_Comm communicator = MPI_COMM_WORLD;
    MPI_Win window = MPI_WIN_NULL;
    MPI_File file = MPI_FILE_NULL;
    bool peers_wait = false;  // for this rank's digest

    // Call without the Lock.
    int raise(const CallSite& site) const;
};

}  // namespace mpisafe
