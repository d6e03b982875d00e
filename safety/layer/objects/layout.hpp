// Computes the memory footprint of an array of a datatype.
#pragma once

#include <mpi.h>

#include <optional>

#include "safety/core/buffers/footprint.hpp"

namespace mpisafe {

class Layout {
public:
    explicit Layout(MPI_Datatype type);

    std::int64_t extent() const { return extent_; }

    // Returns the footprint of `count` items at `address`.
    Footprint of(std::int64_t count, std::int64_t address = 0) const {
        if (count > max_contiguous_count_)
            return (count == 1 ? item_ : wrapped().repeated(count, extent_)).moved(address);
        return Footprint(Range{0, count * extent_}.moved(address + item_.bounds().begin));
    }

private:
    const Footprint& wrapped() const;

    Footprint item_;
    mutable std::optional<Footprint> wrapped_;
    std::int64_t extent_;
    std::int64_t max_contiguous_count_ = 0;  // 0 unless an array is contiguous
};

}  // namespace mpisafe
