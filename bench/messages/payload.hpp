// What the benchmarks send: datatypes, buffers and their contents.
#pragma once

#include <mpi.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>

namespace mpisafe::bench {

enum class Datatype { basic, strided, structure, nested };
inline constexpr std::array datatype_names{"basic", "strided", "struct", "nested"};

using Word = std::int32_t;
inline constexpr Word poison_word = -1;

// Never negative, and small enough that a sum over a hundred thousand ranks does not overflow.
inline Word compute_payload_word(int rank, std::size_t index) {
    return static_cast<Word>((index * 31 + static_cast<std::size_t>(rank) * 7919 + 1) % 16381);
}

// Page-aligned, so that a result does not depend on the address that the allocator chose.
class Buffer {
public:
    explicit Buffer(std::size_t size);

    [[nodiscard]] Word* data() const { return words_.get(); }
    [[nodiscard]] std::span<Word> get_words() const { return {data(), size_}; }
    void fill_with_payload(int rank) const;
    void poison() const;

private:
    std::size_t size_;
    std::unique_ptr<Word, decltype(&std::free)> words_;
};

// A count and datatype that carry a given number of payload bytes.
class MessageLayout {
public:
    // With `columns` above 1, the message is one column of a matrix.
    MessageLayout(Datatype datatype, int bytes, int columns = 1);
    MessageLayout(const MessageLayout&) = delete;
    MessageLayout& operator=(const MessageLayout&) = delete;
    ~MessageLayout();

    int count = 1;
    MPI_Datatype type = MPI_INT;
    std::size_t stride = 1;  // one word in every `stride` is payload; the rest are gaps
    std::size_t extent = 0;  // in words
};

}  // namespace mpisafe::bench
