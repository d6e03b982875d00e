#include "tests/differential/generator/buffer.hpp"

#include <algorithm>

namespace differential {
namespace {

constexpr std::size_t margin_word_count = 4;

MPI_Datatype create_padded_struct() {
    const int lengths[] = {1, 1};
    const MPI_Aint offsets[] = {0, 8};
    const MPI_Datatype members[] = {MPI_INT, MPI_DOUBLE};
    MPI_Datatype type = MPI_DATATYPE_NULL;
    CALL(MPI_Type_create_struct, 2, lengths, offsets, members, &type);
    return type;
}

MPI_Datatype create_derived_type(Random& random, MPI_Datatype element, int element_count) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    const int layout = random.draw_below(3);
    if (layout == 0) {
        CALL(MPI_Type_contiguous, element_count, element, &type);
    } else if (layout == 1) {
        CALL(MPI_Type_vector, element_count, 1, 2, element, &type);
    } else {
        const int lengths[] = {1, element_count - 1};
        const int offsets[] = {element_count, 0};
        CALL(MPI_Type_indexed, element_count > 1 ? 2 : 1, lengths, offsets, element, &type);
    }
    return type;
}

}  // namespace

Signature draw_signature(Random& random) {
    const Element element =
        random.choose({Element::integer, Element::integer, Element::real, Element::character, Element::padded_struct});
    int max_count = random.choose({1, 4, 4, 24, 24, 300});
    if (random.draw_one_in(12)) max_count = 20000;
    if (element == Element::padded_struct && !can_unpack_padded_structs) max_count = std::min(max_count, 100);
    return {element, random.draw_between(0, max_count)};
}

Buffer::Buffer(Random& random, Signature signature, int block_count) : count(signature.element_count) {
    if (signature.element == Element::padded_struct) {
        replace_type(create_padded_struct());
    } else {
        type = signature.element == Element::integer ? MPI_INT
               : signature.element == Element::real  ? MPI_DOUBLE
                                                     : MPI_CHAR;
    }
    const int elements_per_item = random.draw_between(1, 4);
    const bool can_derive =
        signature.allows_derived_layout && (signature.element != Element::character || can_derive_from_characters);
    if (can_derive && count % elements_per_item == 0 && !random.draw_one_in(3)) {
        replace_type(create_derived_type(random, type, elements_per_item));
        count /= elements_per_item;
    }
    if (is_derived_) CALL(MPI_Type_commit, &type);
    MPI_Aint lower_bound = 0;
    MPI_Aint extent = 0;
    CALL(MPI_Type_get_extent, type, &lower_bound, &extent);
    words_.resize((lower_bound + extent * count * block_count) / sizeof words_[0] + margin_word_count);
    fill(random);
}

void Buffer::replace_type(MPI_Datatype derived_type) {
    free_type();
    type = derived_type;
    is_derived_ = true;
}

void Buffer::fill(Random& random) {
    Random contents(random.next());
    for (std::uint64_t& word : words_) word = contents.next();
}

void Buffer::pack(MPI_Comm comm) {
    int byte_count = 0;
    int position = 0;
    CALL(MPI_Pack_size, count, type, comm, &byte_count);
    std::vector<std::uint64_t> packed(byte_count / sizeof words_[0] + margin_word_count);
    CALL(MPI_Pack, data(), count, type, packed.data(), byte_count, &position, comm);
    words_ = std::move(packed);
    free_type();
    type = MPI_PACKED;
    count = position;
}

void Buffer::free_type() {
    if (std::exchange(is_derived_, false)) CALL(MPI_Type_free, &type);
}

std::string Buffer::format_checksum() const {
    std::uint64_t checksum = 0;
    for (const std::uint64_t word : words_) checksum = Random(checksum ^ word).next();
    return format_values("payload", checksum);
}

}  // namespace differential
