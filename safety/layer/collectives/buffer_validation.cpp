// Computes and validates the footprints of a collective's send and receive buffers on this rank.
#include "safety/layer/collectives/collective_arguments.hpp"

namespace mpisafe {

[[gnu::noinline]] void CollectiveArguments::add_memory(Memory& memory, const Buffer& buffer, int parts,
                                                       bool receiving) {
    memory.buffer = buffer;
    memory.parts = parts;
    if (has_usage_error() || buffer.address == MPI_IN_PLACE) return;
    if (buffer.offsets.is_null()) return add_usage_error(make_null_pointer_error("displacements"));
    const std::int64_t address = get_address(buffer.address);
    const CountsAndTypes& counts_and_types = buffer.counts_and_types;
    if (!counts_and_types.varies() && parts != each_neighbor) {
        const Datatype* type = validate_datatype(counts_and_types.count(0), counts_and_types.type(0));
        const MPI_Count count = counts_and_types.count(0) * (parts == each_peer ? communicator_->peer_count : 1);
        if (type != nullptr) memory.footprint = type->layout().of(count, address);
        return;
    }
    Footprint::Builder all;
    for_each_peer(parts, !receiving, [&](int index, int /*peer*/) {
        const Datatype* type = validate_datatype(counts_and_types.count(index), counts_and_types.type(index));
        if (type == nullptr) return;
        const Layout& layout = type->layout();
        all.add(layout.of(counts_and_types.count(index), address + buffer.offset(index, layout.extent())));
    });
    memory.footprint = std::move(all).finish();
}

[[gnu::noinline]] void CollectiveArguments::complete(BufferAccessTime access) {
    const Datatype* type = sent_.type ? sent_.type.get() : received_.type.get();
    if (reduction_op_) add_usage_error(reduction_op_->check_datatype(site_, type));
    add_usage_error(check_buffer(site_, input_.buffer.address, input_.footprint, false, access));
    add_usage_error(check_buffer(site_, output_.buffer.address, output_.footprint, true, access));
    if (input_.footprint.overlaps(output_.footprint)) add_usage_error(make_aliasing_error("MPI_IN_PLACE"));
}

}  // namespace mpisafe
