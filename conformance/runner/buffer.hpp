// A buffer that a case passes to MPI. Every byte outside the type map holds a guard value.
#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <vector>

#include "conformance/runner/datatypes.hpp"

namespace mpisafe::conformance {

// Maps an element's index in the type signature to its value.
using ValueGenerator = std::function<int(std::size_t)>;
// Values from 1 to 29 that differ from one position to the next, and between nearby seeds.
ValueGenerator make_pattern(int seed);

// `count` items of a type, `offset` bytes into a buffer.
struct Block {
    Type type;
    int count;
    MPI_Aint offset = 0;

    std::size_t element_count() const { return type.map.size() * count; }
    MPI_Aint end() const { return offset + type.extent * count; }
};

class Buffer {
public:
    static constexpr std::size_t all = std::numeric_limits<std::size_t>::max();

    explicit Buffer(std::vector<Block> blocks);
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer();

    void* data() const { return data_; }
    const Block& block(std::size_t index = 0) const { return blocks_[index]; }
    int count() const { return block().count; }
    MPI_Datatype type() const { return block().type.handle; }

    void fill(const ValueGenerator& values, std::size_t block_index = 0);
    // Records a `wrong` event unless the block's first `elements` elements equal `values` and the rest still hold the
    // guard value. Does nothing after an MPI call has failed on this rank, since the contents are then undefined.
    void expect(const ValueGenerator& values, std::size_t elements = all, std::size_t block_index = 0) const;
    // The bytes of all elements, in the order of the signature.
    std::vector<std::byte> copy_contents() const;

    // Records an overrun if a guard has changed.
    void check_guards() const;
    // Frees the physical pages but keeps the mapping, since an erroneous case may leave an operation pending on it.
    void release_pages();

private:
    std::vector<Block> blocks_;
    int initial_error_count_;
    std::size_t size_;
    std::byte* memory_;
    std::byte* data_;
};

}  // namespace mpisafe::conformance
