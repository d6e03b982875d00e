// Decodes a datatype's constructors into a Footprint.
#include "safety/layer/objects/layout.hpp"

#include <memory>
#include <span>

#include "safety/layer/mpi/predefined_types.hpp"
#include "safety/layer/mpi/type_contents.hpp"
#include "safety/layer/objects/datatypes.hpp"

namespace mpisafe {
namespace {

class LayoutDecoder {
public:
    Footprint decode(MPI_Datatype type, int depth = 0) {
        // Parts beyond these limits are omitted.
        constexpr int max_depth = 500, max_parts = 1 << 16;
        if (const Datatype* known = depth == 0 ? nullptr : datatypes->find_recent(type);
            known != nullptr && known->is_predefined)
            return known->layout().of(1);
        if (!is_derived(type)) return decode_basic(type);
        if (depth > max_depth || ++part_count_ > max_parts) return {};
        const auto contents = std::make_unique<TypeContents>(type);
        if (contents->members().empty()) return {};
        if (contents->combiner() == MPI_COMBINER_STRUCT) return decode_struct(*contents, depth);
        return decode_copies(*contents, decode(contents->members().front(), depth + 1));
    }

private:
    // Out of line, to keep the recursion's stack frames small.
    [[gnu::noinline]] static Footprint decode_copies(const TypeContents& contents, Footprint item) {
        const auto numbers = contents.numbers();
        const std::int64_t extent = Extent(contents.members().front()).length;
        const int combiner = contents.combiner();
        if (combiner == MPI_COMBINER_DUP || combiner == MPI_COMBINER_RESIZED) return item;
        if (combiner == MPI_COMBINER_CONTIGUOUS) return item.repeated(numbers[0], extent);
        if (combiner == MPI_COMBINER_SUBARRAY) return decode_subarray(numbers, item, extent);
        if (combiner == MPI_COMBINER_VECTOR || combiner == MPI_COMBINER_HVECTOR) {
            const std::int64_t unit = combiner == MPI_COMBINER_VECTOR ? extent : 1;
            return item.repeated(numbers[1], extent).repeated(numbers[0], numbers[2] * unit);
        }
        const bool has_uniform_length =
            combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_HINDEXED_BLOCK;
        const bool in_bytes = combiner == MPI_COMBINER_HINDEXED || combiner == MPI_COMBINER_HINDEXED_BLOCK;
        if (!has_uniform_length && !in_bytes && combiner != MPI_COMBINER_INDEXED) return {};
        const auto displacements = std::span(numbers.data(), numbers.size()).last(numbers[0]);
        Footprint::Builder blocks;
        for (std::size_t i = 0; i < displacements.size(); ++i) {
            blocks.add(item.repeated(numbers[has_uniform_length ? 1 : 1 + i], extent)
                           .moved(displacements[i] * (in_bytes ? 1 : extent)));
        }
        return std::move(blocks).finish();
    }

    static Footprint decode_basic(MPI_Datatype type) {
        MPI_Count start = 0;
        MPI_Count length = 0;
        PMPI_Type_get_true_extent_x(type, &start, &length);
        const bool has_gap = static_cast<std::uint64_t>(length) != get_type_size(type);
        return has_gap ? Footprint() : Footprint(Range{0, length}.moved(start));
    }

    Footprint decode_struct(const TypeContents& contents, int depth) {
        Footprint::Builder blocks;
        Footprint item;
        for (std::size_t i = 0; i < contents.members().size(); ++i) {
            MPI_Datatype member = contents.members()[i];
            if (i == 0 || member != contents.members()[i - 1]) item = decode(member, depth + 1);
            blocks.add(item.repeated(contents.block_length(i), Extent(member).length).moved(contents.displacement(i)));
        }
        return std::move(blocks).finish();
    }

    // `numbers` holds ndims, the sizes, the subsizes, the starts and the order.
    static Footprint decode_subarray(const TypeContents::List<MPI_Count>& numbers, Footprint block,
                                     std::int64_t stride) {
        const MPI_Count dimension_count = numbers.front();
        for (MPI_Count step = 0; step < dimension_count; ++step) {
            const MPI_Count index = 1 + (numbers.back() == MPI_ORDER_C ? dimension_count - 1 - step : step);
            block = block.repeated(numbers[dimension_count + index], stride)
                        .moved(numbers[2 * dimension_count + index] * stride);
            stride *= numbers[index];
        }
        return block;
    }

    int part_count_ = 0;
};

}  // namespace

Layout::Layout(MPI_Datatype type) : item_(LayoutDecoder().decode(type)), extent_(Extent(type).length) {
    if (item_.is_contiguous() && extent_ > 0 && item_.bounds().length() == extent_)
        max_contiguous_count_ = (std::int64_t{1} << 58) / extent_;
}

[[gnu::noinline]] const Footprint& Layout::wrapped() const {
    return wrapped_ ? *wrapped_ : wrapped_.emplace(item_.wrapped());
}

}  // namespace mpisafe
