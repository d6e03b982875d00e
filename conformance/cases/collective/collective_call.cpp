#include "conformance/cases/collective/collective_call.hpp"

#include <algorithm>

namespace mpisafe::conformance {
namespace {

constexpr int all_ranks = -1;

void add_elements(void* in, void* in_out, int* count, MPI_Datatype* type) {
    int size = 0;
    MPI_Type_size(*type, &size);
    const std::size_t elements = static_cast<std::size_t>(*count) * size / sizeof(int);
    for (std::size_t i = 0; i < elements; ++i) static_cast<unsigned*>(in_out)[i] += static_cast<unsigned*>(in)[i];
}

}  // namespace

std::string Arguments::get_function_name() const {
    std::string name = call->function;
    if (mode == Mode::nonblocking) name.replace(4, 1, {'I', static_cast<char>(std::tolower(name[4]))});
    if (mode == Mode::persistent) name += "_init";
    return large_count && call->flow != Flow::none ? name + "_c" : name;
}

std::string Arguments::get_missing_feature() const {
    if (large_count && *needs_large_count != '\0') return needs_large_count;
    return mode == Mode::persistent ? needs_persistent_collectives : "";
}

CollectiveCall& CollectiveCall::prepare(Run& run, MPI_Comm comm, const Arguments& arguments) {
    return run.keep_alive(CollectiveCall(run, comm, arguments));
}

CollectiveCall::CollectiveCall(Run& run, MPI_Comm communicator, Arguments call_arguments)
    : arguments(std::move(call_arguments)), comm(communicator), run_(run) {
    const Collective& call = *arguments.call;
    peers_ = call.is_neighborhood ? get_ring_neighbors(run.rank(), run.size()) : get_world_ranks(comm);
    if (call.flow == Flow::none) return;

    const bool is_root = run.rank() == arguments.root;
    root = translate_world_rank(comm, arguments.root);
    // On an intercommunicator, only the group without the root exchanges data with it.
    const bool is_opposite_root = root != MPI_UNDEFINED;
    if (!is_opposite_root) root = is_root ? MPI_ROOT : MPI_PROC_NULL;

    const std::vector<int> all_peers{all_ranks};
    const std::vector<int> root_only{arguments.root};
    const std::vector<int>& sources = call.is_reduction() ? all_peers : peers_;
    switch (call.flow) {
        case Flow::broadcast:
            send = make_buffer_arguments(true, all_peers, is_root);
            receive = make_buffer_arguments(false, root_only, is_opposite_root && !is_root);
            break;
        case Flow::gather:
            send = make_buffer_arguments(true, all_peers, is_opposite_root);
            receive = make_buffer_arguments(false, sources, is_root);
            break;
        case Flow::scatter:
            send = make_buffer_arguments(true, peers_, is_root);
            receive = make_buffer_arguments(false, root_only, is_opposite_root);
            break;
        default:
            send = make_buffer_arguments(true, call.flow == Flow::all_to_all ? peers_ : all_peers, true);
            receive = make_buffer_arguments(false, sources, true);
    }
    fill();
    if (call.is_reduction()) make_op();
}

// Where counts are per peer, every second part is twice as long. The rule is symmetric, as MPI_IN_PLACE needs.
int CollectiveCall::get_count_factor(int sender, int receiver) const {
    const Collective& call = *arguments.call;
    if (call.counts == Counts::equal) return 1;
    if (call.flow == Flow::scatter || call.is_reduction()) return 1 + receiver % 2;
    return 1 + (call.flow == Flow::all_to_all ? sender + receiver : sender) % 2;
}

BufferArguments CollectiveCall::make_buffer_arguments(bool sending, const std::vector<int>& peers,
                                                      bool significant) const {
    const Collective& call = *arguments.call;
    if (!significant && arguments.invalid_ignored_arguments) return {.count = -7};
    const bool adjustable = sending == (call.flow == Flow::scatter || call.is_reduction());
    const bool has_gaps = call.counts != Counts::equal && !call.is_reduction();
    BufferArguments side{.peers = peers};
    std::vector<Block> blocks;
    std::optional<Type> shared_type;
    MPI_Aint end = 0;
    for (const int peer : peers) {
        Part part = sending ? arguments.send : arguments.receive;
        part.count *= sending ? get_count_factor(run_.rank(), peer) : get_count_factor(peer, run_.rank());
        // A reduction has one count for both directions, so the rank's own part follows the array.
        if (arguments.adjust && (adjustable || call.is_reduction()))
            arguments.adjust(adjustable ? peer : run_.rank(), part);
        if (!shared_type || call.counts == Counts::per_peer_with_types) shared_type = part.type(run_);
        const Block& block = blocks.emplace_back(Block{*shared_type, part.count, end});
        end = block.end() + (has_gaps ? block.type.extent : 0);
    }
    const Placement placement = has_gaps && adjustable ? arguments.placement : Placement::ascending;
    const MPI_Aint origin = placement == Placement::negative ? end : 0;
    for (Block& block : blocks) {
        if (placement == Placement::descending) block.offset = end - block.end();
        side.counts.push_back(block.count);
        side.displacements.push_back((block.offset - origin) / block.type.extent);
        side.byte_displacements.push_back(block.offset - origin);
        side.types.push_back(block.type.handle);
    }
    Buffer& buffer = run_.make_buffer(std::move(blocks));
    side.data = static_cast<std::byte*>(buffer.data()) + origin;
    side.count = buffer.count();
    side.type = buffer.type();
    if (significant) side.buffer = &buffer;
    return side;
}

ValueGenerator CollectiveCall::get_contribution(int sender, int receiver) const {
    const Flow flow = arguments.call->flow;
    return make_pattern(round_ * 7 + sender * 5 +
                        (flow == Flow::scatter || flow == Flow::all_to_all ? receiver + 1 : 0));
}

ValueGenerator CollectiveCall::get_expected_result(int sender) const {
    const ReductionScope reduction_scope = arguments.call->reduction_scope;
    if (reduction_scope == ReductionScope::nothing) return get_contribution(sender, run_.rank());
    auto last = peers_.end();
    if (reduction_scope != ReductionScope::all) last = std::find(peers_.begin(), peers_.end(), run_.rank());
    if (reduction_scope == ReductionScope::up_to_self) ++last;
    std::vector<ValueGenerator> operands;
    for (auto peer = peers_.begin(); peer != last; ++peer) operands.push_back(get_contribution(*peer, run_.rank()));
    return [operands, maximum = arguments.reduction == Reduction::maximum](std::size_t position) {
        int total = 0;
        for (const ValueGenerator& operand : operands) {
            total = maximum ? std::max(total, operand(position)) : total + operand(position);
        }
        return total;
    };
}

void CollectiveCall::fill() {
    const Collective& call = *arguments.call;
    const int rank = run_.rank();
    if (send.buffer != nullptr) {
        for (std::size_t i = 0; i < send.peers.size(); ++i) send.buffer->fill(get_contribution(rank, send.peers[i]), i);
    }
    if (!arguments.in_place) return;
    if (call.flow == Flow::scatter) {
        if (arguments.invalid_ignored_arguments) receive = {.count = -7};
        receive.data = MPI_IN_PLACE;
        receive.buffer = nullptr;
        return;
    }
    if (call.is_reduction()) {
        // The input is the buffer that was just filled, and the result replaces its start.
        receive.data = send.data;
        if (receive.buffer != nullptr) receive.buffer = send.buffer;
    } else if (receive.buffer != nullptr) {
        for (std::size_t i = 0; i < peers_.size(); ++i) {
            if (call.flow == Flow::all_to_all || peers_[i] == rank)
                receive.buffer->fill(get_contribution(rank, peers_[i]), i);
        }
    }
    if (arguments.invalid_ignored_arguments && !call.is_reduction()) send = {.count = -7};
    send.data = MPI_IN_PLACE;
}

void CollectiveCall::make_op() {
    op = arguments.reduction == Reduction::sum ? MPI_SUM : MPI_MAX;
    if (arguments.reduction != Reduction::user_sum) return;
    CALL(MPI_Op_create, add_elements, 1, &op);
    run_.add_cleanup([user_op = op]() mutable { CALL(MPI_Op_free, &user_op); });
}

void CollectiveCall::initiate() { succeeded_ = arguments.call->call(*this); }

void CollectiveCall::start_if_persistent() {
    if (succeeded_ && arguments.mode == Mode::persistent) succeeded_ = CALL(MPI_Start, &request);
}

void CollectiveCall::advance_round() {
    ++round_;
    fill();
}

void CollectiveCall::complete() {
    wait_and_verify();
    if (succeeded_ && arguments.mode == Mode::persistent) CALL(MPI_Request_free, &request);
}

void CollectiveCall::wait_and_verify() {
    if (succeeded_ && arguments.mode != Mode::blocking) succeeded_ = CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
    if (!succeeded_) return;
    // The first rank's result of an exclusive scan is undefined.
    if (arguments.call->reduction_scope == ReductionScope::before_self && peers_.front() == run_.rank()) return;
    if (receive.buffer == nullptr) return;
    for (std::size_t i = 0; i < receive.peers.size(); ++i) {
        receive.buffer->expect(get_expected_result(receive.peers[i]), Buffer::all, i);
    }
}

void CollectiveCall::execute() {
    initiate();
    start_if_persistent();
    complete();
}

}  // namespace mpisafe::conformance
