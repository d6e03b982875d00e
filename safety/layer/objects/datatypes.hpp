// Caches the signature of each datatype. It is decoded at first use, so the constructor need not be intercepted.
#pragma once

#include <mpi.h>

#include <optional>

#include "safety/core/collectives/argument_digest.hpp"
#include "safety/layer/objects/layout.hpp"
#include "safety/layer/support/global.hpp"
#include "safety/layer/support/handle_table.hpp"
#include "safety/layer/support/pool.hpp"

namespace mpisafe {

// Wide enough for any count times any extent.
using Offset = __int128_t;

// A span this long suggests an absolute address among relative displacements. Real buffers are almost never as long.
inline constexpr std::int64_t suspicious_length = std::int64_t{1} << 40;

// From the lowest byte to one past the highest, including gaps.
struct Span {
    Offset begin = 0;
    Offset end = 0;
};

class Datatype : public Tracked<Datatype, MPI_Datatype>, public Pooled<Datatype> {
public:
    Datatype(MPI_Datatype type, const Signature& decoded_signature);

    // Returns the span of `count` >= 1 items at byte offset `start`.
    Span span(Offset count, Offset start = 0) const {
        const Offset last = (count - 1) * extent;
        return {start + first + std::min<Offset>(last, 0), start + first + length + std::max<Offset>(last, 0)};
    }

    // If `count` items are valid to send or receive, so are fewer. Later calls then need only their address checked.
    void cache_validated_count(MPI_Count count, bool receiving) const;
    bool is_validated_count(MPI_Count count, bool receiving) const {
        return static_cast<std::uint64_t>(count) < validated_count_limits_[receiving ? 1 : 0];
    }
    // A faster span() for a `count` that satisfies is_validated_count().
    Range reach(MPI_Count count, std::int64_t address) const {
        return {address + first, address + count * extent + end_offset_};
    }

    const DataChecksum& flow() const { return checksum_ ? *checksum_ : compute_checksum(); }

    // The next three functions may call the library, so use them only on a type that the program has just passed.
    const Layout& layout() const { return layout_ ? *layout_ : compute_layout(); }
    bool is_committed() const { return is_predefined || committed_ || query_is_committed(); }
    // Whether any part has a byte displacement, which may point from one variable into another.
    bool is_placed_by_address() const;

    Signature signature;
    std::uint64_t node_key;
    std::uint64_t bytes;
    MPI_Count extent;
    MPI_Count first = 0;   // the true lower bound
    MPI_Count length = 0;  // the true extent
    bool is_predefined = false;

private:
    bool query_is_committed() const;
    [[gnu::noinline]] const Layout& compute_layout() const { return layout_.emplace(handle); }
    [[gnu::noinline]] const DataChecksum& compute_checksum() const {
        return checksum_.emplace(DataChecksum::of(signature));
    }

    mutable std::array<std::uint64_t, 2> validated_count_limits_{};
    std::int64_t end_offset_ = 0;  // the offset of an item's end, minus its extent
    mutable std::optional<DataChecksum> checksum_;
    mutable std::optional<Layout> layout_;
    mutable std::optional<bool> by_address_;
    mutable bool committed_ = false;
};

using DatatypePtr = boost::intrusive_ptr<const Datatype>;

inline bool is_null(MPI_Datatype handle) { return handle == MPI_DATATYPE_NULL || handle == MPI_Datatype{}; }

class Datatypes {
public:
    Datatypes();

    // Returns null if `handle` is null, freed or otherwise invalid.
    const Datatype* find(MPI_Datatype handle) {
        const Datatype* known = table_.find(handle);
        return known != nullptr ? known : decode_and_register(handle);
    }
    const Datatype* find_recent(MPI_Datatype handle) { return table_.find_recent(handle); }

    // Call before the library frees the datatype.
    void before_free(MPI_Datatype handle);

private:
    class Decoder;

    const Datatype* decode_and_register(MPI_Datatype handle);

    HandleTable<Datatype> table_;
    int key_ = MPI_KEYVAL_INVALID;
};

inline Global<Datatypes> datatypes;

}  // namespace mpisafe
