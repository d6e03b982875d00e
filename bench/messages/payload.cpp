#include "bench/messages/payload.hpp"

#include <algorithm>
#include <array>
#include <new>

// Datatypes are created through MPI_x, so that a layer tracks them. All variants use the same handles.
namespace mpisafe::bench {
namespace {

constexpr std::size_t page_bytes = 4096;
constexpr int word_bytes = sizeof(Word);

MPI_Datatype create_pair_type(MPI_Datatype first, MPI_Datatype second, int second_count, MPI_Aint second_offset) {
    std::array counts{1, second_count};
    std::array<MPI_Aint, 2> offsets{0, second_offset};
    std::array types{first, second};
    MPI_Datatype pair = MPI_DATATYPE_NULL;
    MPI_Type_create_struct(2, counts.data(), offsets.data(), types.data(), &pair);
    return pair;
}

// An array of records {{short, char[2]}, gap, float, gap}.
MPI_Datatype create_nested_type(int count) {
    MPI_Datatype inner = create_pair_type(MPI_SHORT, MPI_CHAR, 2, sizeof(short));
    MPI_Datatype record = create_pair_type(inner, MPI_FLOAT, 1, 2 * sizeof(Word));
    MPI_Datatype padded = MPI_DATATYPE_NULL;
    MPI_Type_create_resized(record, 0, 4 * sizeof(Word), &padded);
    MPI_Datatype records = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(count, padded, &records);
    for (MPI_Datatype* part : {&inner, &record, &padded}) MPI_Type_free(part);
    return records;
}

}  // namespace

Buffer::Buffer(std::size_t size)
    : size_(size),
      words_(static_cast<Word*>(std::aligned_alloc(page_bytes, (size * sizeof(Word) / page_bytes + 1) * page_bytes)),
             std::free) {
    if (!words_) throw std::bad_alloc();
}

void Buffer::fill_with_payload(int rank) const {
    for (std::size_t i = 0; i < size_; ++i) data()[i] = compute_payload_word(rank, i);
}

void Buffer::poison() const { std::ranges::fill(get_words(), poison_word); }

MessageLayout::MessageLayout(Datatype datatype, int bytes, int columns) {
    const int words = bytes / word_bytes;
    switch (columns > 1 ? Datatype::strided : datatype) {
        case Datatype::basic:
            count = words;
            break;
        case Datatype::strided:
            stride = std::max(columns, 2);
            MPI_Type_vector(words, 1, static_cast<int>(stride), MPI_INT, &type);
            break;
        case Datatype::structure:
            type = create_pair_type(MPI_INT, MPI_FLOAT, 1, word_bytes);
            count = words / 2;
            break;
        case Datatype::nested:
            type = create_nested_type(words / 2);
            stride = 2;
            break;
    }
    extent = stride * static_cast<std::size_t>(words);
    if (type != MPI_INT) MPI_Type_commit(&type);
}

MessageLayout::~MessageLayout() {
    if (type != MPI_INT) MPI_Type_free(&type);
}

}  // namespace mpisafe::bench
