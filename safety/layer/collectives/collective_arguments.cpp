#include "safety/layer/collectives/collective_arguments.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "safety/layer/transport/peers.hpp"

namespace mpisafe {
namespace {

// Indexed by the trait bits of a digest, from DataChecksum::first_invalid up.
constexpr std::array<int, 11> usage_error_classes{MPI_ERR_COMM,   MPI_ERR_TOPOLOGY, MPI_ERR_ROOT, MPI_ERR_RANK,
                                                  MPI_ERR_TAG,    MPI_ERR_COUNT,    MPI_ERR_TYPE, MPI_ERR_OP,
                                                  MPI_ERR_BUFFER, MPI_ERR_ARG,      MPI_ERR_OTHER};

}  // namespace

[[gnu::noinline, gnu::cold]] void CollectiveArguments::record_usage_error(const UsageError& usage_error) {
    if (has_usage_error()) return;
    get_cold_fields().usage_error = usage_error;
    const auto index = std::find(usage_error_classes.begin(), usage_error_classes.end() - 1, usage_error.error_class) -
                       usage_error_classes.begin();
    digest_.flow.traits |=
        usage_error.is_overlap() ? DataChecksum::overlapping_buffers : DataChecksum::first_invalid << index;
}

[[gnu::noinline, gnu::cold]] void CollectiveArguments::record_invalid_count_or_type(MPI_Count count, MPI_Datatype type,
                                                                                    const Datatype* datatype) {
    record_usage_error(count < 0 ? make_negative_value_error("count", count, MPI_ERR_COUNT)
                                 : make_invalid_type_error(type, datatype));
}

int CollectiveArguments::get_invalid_argument_class(const ArgumentDigest& total) {
    return usage_error_classes.at(std::countr_zero(total.flow.traits / DataChecksum::first_invalid));
}

CollectiveArguments::Role CollectiveArguments::rooted_at(int root) {
    root_ = root;
    const Communicator& communicator = *communicator_;
    digest_.state(ArgumentDigest::has_root, 1);
    const bool is_root_group = communicator.inter && (root == MPI_ROOT || root == MPI_PROC_NULL);
    if (!is_root_group && !communicator.has_peer(root)) {
        digest_.state(ArgumentDigest::value, root);
        add_usage_error(make_invalid_rank_error("root", root, communicator, MPI_ERR_ROOT));
        return {};
    }
    if (!communicator.inter) {
        digest_.state(ArgumentDigest::value, root);
        return {root == communicator.rank, true};
    }
    digest_.state(ArgumentDigest::root_side, is_root_group == communicator.in_first_group() ? 0 : 1);
    if (root == MPI_PROC_NULL) return {};
    digest_.state(ArgumentDigest::value, is_root_group ? communicator.rank : root);
    digest_.flow.traits |= is_root_group ? DataChecksum::is_remote_root : DataChecksum::names_remote_root;
    return {is_root_group, !is_root_group};
}

void CollectiveArguments::set_reduction_op(MPI_Op operation) {
    digest_.state(ArgumentDigest::operation, reduction_op_.emplace(operation).number);
    digest_.flow.traits |= DataChecksum::reduction;
}

void CollectiveArguments::hold_handles(HandleUse& use) const {
    use.hold(communicator_.get());
    if (has_user_defined_op()) use.hold(reduction_op_->handle);
    for (const Side* side : {&sent_, &received_}) {
        // The library validates the datatype of an empty message too.
        const bool has_one_type = side->peer != no_peer && !side->counts_and_types.types_vary();
        use.hold(side->type || !has_one_type ? side->type.get() : datatypes->find(side->counts_and_types.type(0)));
    }
    if (!cold_fields_) return;
    for (const DatatypePtr& type : cold_fields_->sent_types) use.hold(type.get());
    for (const DatatypePtr& type : cold_fields_->received_types) use.hold(type.get());
}

bool CollectiveArguments::require_uniform_in_place(const void* buffer) {
    if (communicator_->inter) return !require_not_in_place(buffer);
    in_place_ = buffer == MPI_IN_PLACE;
    digest_.state(ArgumentDigest::in_place, in_place_ ? 1 : 0);
    return in_place_;
}

bool CollectiveArguments::require_not_in_place(const void* buffer) {
    if (buffer != MPI_IN_PLACE) return true;
    digest_.flow.traits |= DataChecksum::misplaced_in_place;
    return false;
}

[[gnu::noinline]] CollectiveArguments::ColdFields& CollectiveArguments::get_cold_fields() {
    if (!cold_fields_) cold_fields_ = std::make_unique<ColdFields>();
    return *cold_fields_;
}

void CollectiveArguments::set_group_hash(std::uint64_t hash) {
    const ArgumentDigest::Field half =
        communicator_->in_first_group() ? ArgumentDigest::first_half : ArgumentDigest::second_half;
    digest_.state(communicator_->inter ? half : ArgumentDigest::value, hash);
}

void CollectiveArguments::same_in_group(const char* name, std::span<const int> values, bool as_truth_values) {
    std::uint64_t hash = mix(get_cold_fields().arguments_hash, values.size());
    for (const int value : values) hash = mix(hash, as_truth_values && value != 0 ? 1 : value);
    set_group_hash(get_cold_fields().arguments_hash = hash);
    get_cold_fields().arguments.emplace_back(name, values);
}

void CollectiveArguments::same_counts_in_group(const CountsAndTypes& counts) {
    std::uint64_t hash = 0;
    for (int index = 0; index < communicator_->size; ++index) hash = mix(hash, counts.count(index));
    set_group_hash(hash);
    get_cold_fields().shared_counts = counts;
}

void CollectiveArguments::balances(std::uint64_t term, std::string argument) {
    digest_.flow.bytes += term;
    digest_.flow.traits |= DataChecksum::carries_no_data;
    get_cold_fields().balanced_argument = std::move(argument);
}

[[gnu::noinline]] std::optional<CollectiveArguments::Counts> CollectiveArguments::get_counts_if_cacheable() const {
    // The handle of a user-defined MPI_Op may be freed and reused.
    if (cold_fields_ || has_user_defined_op() || !communicator_->alive) return std::nullopt;
    for (const Memory* memory : {&input_, &output_}) {
        const bool fits =
            memory->parts == each_peer && communicator_->peer_count <= CollectiveContext::max_direct_size_on_host;
        if (memory->buffer.counts_and_types.varies() && !fits) return std::nullopt;
    }
    Counts counts{};
    MPI_Count* next = counts.data();
    for_each_array_entry([&](MPI_Count entry) { *next++ = entry; });
    return counts;
}

// Returns null if `count` is 0, or if `count` or `type` is invalid, which is recorded in the digest.
const Datatype* CollectiveArguments::validate_datatype(MPI_Count count, MPI_Datatype type) {
    if (count == 0) return nullptr;
    const Datatype* datatype = count > 0 ? datatypes->find(type) : nullptr;
    if (datatype != nullptr && datatype->is_committed()) [[likely]]
        return datatype;
    record_invalid_count_or_type(count, type, datatype);
    return nullptr;
}

const Datatype* CollectiveArguments::get_type(const Side& side, bool sending, std::size_t visit_index) const {
    if (!side.counts_and_types.types_vary()) return side.type.get();
    return (sending ? cold_fields_->sent_types : cold_fields_->received_types)[visit_index].get();
}

std::uint64_t CollectiveArguments::compute_bytes_for_member(int member, bool sending) const {
    const Side& side = sending ? sent_ : received_;
    std::uint64_t bytes = 0;
    std::size_t visit_index = 0;
    for_each_peer(side.peer, sending, [&](int index, int peer) {
        const Datatype* type = get_type(side, sending, visit_index++);
        if (type != nullptr && communicator_->member_of_peer(peer) == member)
            bytes += type->bytes * side.counts_and_types.count(index);
    });
    return bytes;
}

[[gnu::noinline]] const CollectiveArguments::PeerByteCounts& CollectiveArguments::compute_peer_byte_counts() const {
    PeerByteCounts& byte_counts = peer_byte_counts_.emplace(PeerByteCounts{});
    const int own = communicator_->own_member();
    for (int member = 0; member < communicator_->member_count(); ++member) {
        const std::uint64_t sent = compute_bytes_for_member(member, true);
        const std::uint64_t received = compute_bytes_for_member(member, false);
        if (member == own) {
            byte_counts.overruns_itself = sent > received;
            continue;
        }
        byte_counts.hashes.at(member < own ? member : member - 1) =
            member < own ? mix(received, sent) : mix(sent, received);
        byte_counts.max_sent_bytes = std::max(byte_counts.max_sent_bytes, sent);
        byte_counts.max_received_bytes = std::max(byte_counts.max_received_bytes, received);
    }
    return byte_counts;
}

void CollectiveArguments::add_to_checksum(const Datatype& type, std::uint64_t weighted_count, bool sending) {
    const CollectiveContext& collective_context = communicator_->collective_context;
    DataChecksum item = type.flow();
    if (reduction_op_ && !communicator_->inter) item.elements = 1;  // across groups, counts may differ
    digest_.flow.add(item, weighted_count * (sending ? collective_context.as_sender : -collective_context.as_receiver));
}

void CollectiveArguments::add_side(Side& side, int peer, const CountsAndTypes& counts_and_types, bool sending) {
    side.peer = peer;
    side.counts_and_types = counts_and_types;
    if (counts_and_types.varies() || peer == each_neighbor) return add_varying_side(side, sending);
    side.type = validate_datatype(counts_and_types.count(0), counts_and_types.type(0));
    if (!side.type) return;
    const CollectiveContext& collective_context = communicator_->collective_context;
    const std::uint64_t all = sending ? collective_context.all_receivers : collective_context.all_senders;
    add_to_checksum(*side.type, counts_and_types.count(0) * (peer == each_peer ? all : get_weight(peer, sending)),
                    sending);
}

[[gnu::noinline, gnu::flatten]] void CollectiveArguments::add_varying_side(Side& side, bool sending) {
    const CountsAndTypes& counts_and_types = side.counts_and_types;
    if (counts_and_types.has_null_counts()) add_usage_error(make_null_pointer_error("counts"));
    std::uint64_t weighted_count = 0;
    for_each_peer(side.peer, sending, [&](int index, int peer) {
        const MPI_Count count = counts_and_types.count(index);
        if (counts_and_types.types_vary()) {
            std::vector<DatatypePtr>& types = sending ? get_cold_fields().sent_types : get_cold_fields().received_types;
            const DatatypePtr& type =
                types.emplace_back(count == 0 ? nullptr : validate_datatype(count, counts_and_types.type(index)));
            if (type) add_to_checksum(*type, count * get_weight(peer, sending), sending);
        } else {
            if (count < 0 || !side.type) side.type = validate_datatype(count, counts_and_types.type(0));
            weighted_count += count * get_weight(peer, sending);
        }
    });
    if (side.type) add_to_checksum(*side.type, weighted_count, sending);
}

}  // namespace mpisafe
