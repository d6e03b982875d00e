// Message buffers with random contents and random datatypes of a given type signature.
#pragma once

#include <memory>

#include "tests/differential/generator/context.hpp"

namespace differential {

enum class Element { integer, real, character, padded_struct };

struct Signature {
    Element element = Element::integer;
    int element_count = 0;
    bool allows_derived_layout = true;
};

// Mostly short; sometimes empty, and sometimes above the libraries' eager limits.
Signature draw_signature(Random& random);

class Buffer {
public:
    // `count` items of `type` have the signature. The memory holds `block_count` times as many.
    Buffer(Random& random, Signature signature, int block_count = 1);
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer() { free_type(); }

    void* data() { return words_.data(); }
    void fill(Random& random);
    // Replaces the contents by their packed form, and `type` by MPI_PACKED.
    void pack(MPI_Comm comm);
    // Frees `type` if it is derived, which is legal while an operation uses it.
    void free_type();
    // Covers the gaps of the datatype and a margin after it too.
    std::string format_checksum() const;

    MPI_Datatype type = MPI_DATATYPE_NULL;
    int count = 0;

private:
    void replace_type(MPI_Datatype derived_type);

    std::vector<std::uint64_t> words_;
    bool is_derived_ = false;
};

using SharedBuffer = std::shared_ptr<Buffer>;

}  // namespace differential
