// Blocking, nonblocking and persistent collectives.
#include <atomic>

#include "tests/differential/generator/scenarios.hpp"

namespace differential {
namespace {

enum class Variant { blocking, nonblocking, persistent };

#if HAS_MPI_4_0
#define CALL_PERSISTENT(function, ...) CALL(function##_init, __VA_ARGS__, MPI_INFO_NULL, handle)
#else
#define CALL_PERSISTENT(function, ...) MPI_ERR_UNSUPPORTED_OPERATION
#endif
// Uses the caller's `variant` and `handle`, and evaluates to the name of the blocking function.
#define CALL_COLLECTIVE(blocking_function, nonblocking_function, ...)                                        \
    (static_cast<void>(variant == Variant::blocking      ? CALL(blocking_function, __VA_ARGS__)              \
                       : variant == Variant::nonblocking ? CALL(nonblocking_function, __VA_ARGS__, handle)   \
                                                         : CALL_PERSISTENT(blocking_function, __VA_ARGS__)), \
     #blocking_function)

struct StartedCollective {
    const char* function;
    std::function<std::string()> format_result;
};

StartedCollective start_data_movement(Context& context, Variant variant, MPI_Request* handle) {
    enum Kind { barrier, bcast, gather, scatter, allgather, allgatherv, alltoall, kind_count };
    const int kind = context.shared_random.draw_below(kind_count);
    Signature signature = draw_signature(context.shared_random);
    // Open MPI and MPICH hang or fail in MPI_Allgatherv if the ranks describe one signature with different datatypes.
    signature.allows_derived_layout = kind != allgatherv;
    const int root = context.shared_random.draw_below(context.size);
    const auto sent = std::make_shared<Buffer>(context.local_random, signature, context.size);
    const auto received = std::make_shared<Buffer>(context.local_random, signature, context.size);
    // The receive counts, followed by displacements that reverse the order of the blocks.
    const auto blocks = std::make_shared<std::vector<int>>(context.size, received->count);
    for (int block = context.size - 1; block >= 0; --block) blocks->push_back(block * received->count);
    const int* const counts = blocks->data();
    const int* const displacements = counts + context.size;
    const void* const source = context.shared_random.draw_one_in(4) ? MPI_IN_PLACE : sent->data();
    const MPI_Comm comm = context.comm;

    const char* function = nullptr;
    switch (kind) {
        case barrier:
            function = CALL_COLLECTIVE(MPI_Barrier, MPI_Ibarrier, comm);
            break;
        case bcast:
            if (context.rank == root && context.local_random.draw_one_in(4)) received->pack(comm);
            function =
                CALL_COLLECTIVE(MPI_Bcast, MPI_Ibcast, received->data(), received->count, received->type, root, comm);
            break;
        case gather:
            function =
                CALL_COLLECTIVE(MPI_Gather, MPI_Igather, context.rank == root ? source : sent->data(), sent->count,
                                sent->type, received->data(), received->count, received->type, root, comm);
            break;
        case scatter:
            function = CALL_COLLECTIVE(MPI_Scatter, MPI_Iscatter, sent->data(), sent->count, sent->type,
                                       received->data(), received->count, received->type, root, comm);
            break;
        case allgather:
            function = CALL_COLLECTIVE(MPI_Allgather, MPI_Iallgather, source, sent->count, sent->type, received->data(),
                                       received->count, received->type, comm);
            break;
        case allgatherv:
            function = CALL_COLLECTIVE(MPI_Allgatherv, MPI_Iallgatherv, source, sent->count, sent->type,
                                       received->data(), counts, displacements, received->type, comm);
            break;
        default:
            function = CALL_COLLECTIVE(MPI_Alltoall, MPI_Ialltoall, sent->data(), sent->count, sent->type,
                                       received->data(), received->count, received->type, comm);
    }
    return {function, [sent, received, blocks] { return received->format_checksum(); }};
}

// x -> factor * x + offset. Composition is associative and not commutative.
struct AffineMap {
    unsigned factor;
    unsigned offset;
};

// A user-defined operation that counts its calls. It finds its state in an attribute of the datatype.
class UserOperation {
public:
    explicit UserOperation(bool is_blocking) : is_blocking_(is_blocking) {
        CALL(MPI_Type_contiguous, 2, MPI_UNSIGNED, &type);
        CALL(MPI_Type_commit, &type);
        CALL(MPI_Type_set_attr, type, user_operation_keyval, this);
        CALL(MPI_Op_create, compose_maps, 0, &op);
    }
    UserOperation(const UserOperation&) = delete;
    UserOperation& operator=(const UserOperation&) = delete;
    ~UserOperation() {
        CALL(MPI_Op_free, &op);
        CALL(MPI_Type_free, &type);
    }

    int get_call_count() const { return call_count_; }

    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Op op = MPI_OP_NULL;

private:
    static void compose_maps(void* input, void* inout, int* count, MPI_Datatype* datatype) {
        UserOperation* operation = nullptr;
        int is_found = 0;
        CALL(MPI_Type_get_attr, *datatype, user_operation_keyval, &operation, &is_found);
        if (!is_found) return record("reduction callback got a datatype without the attribute");
        ++operation->call_count_;
        // Any call that makes progress may run the callback of a nonblocking reduction.
        if (operation->is_blocking_) record("reduction callback in", current_call, "count", *count);
        for (int index = 0; index < *count; ++index) {
            const AffineMap first = static_cast<AffineMap*>(input)[index];
            AffineMap& second = static_cast<AffineMap*>(inout)[index];
            second = {first.factor * second.factor, first.offset * second.factor + second.offset};
        }
    }

    bool is_blocking_;
    std::atomic<int> call_count_ = 0;
};

StartedCollective start_reduction(Context& context, Variant variant, MPI_Request* handle) {
    Random& random = context.shared_random;
    const int count = random.choose({1, 1, 2, 9, 300, 5000});
    const int root = random.draw_below(context.size);
    const auto operation =
        random.draw_one_in(2) ? std::make_shared<UserOperation>(variant == Variant::blocking) : nullptr;
    const MPI_Op op = operation ? operation->op : random.choose({MPI_SUM, MPI_BXOR, MPI_BOR});
    const MPI_Datatype type = operation ? operation->type : MPI_UINT64_T;
    // Only the memory of these buffers is used: at least 8 bytes for each element.
    const auto sent = std::make_shared<Buffer>(context.local_random, Signature{Element::real, count}, context.size);
    const auto received = std::make_shared<Buffer>(context.local_random, Signature{Element::real, count});
    const void* const source = random.draw_one_in(4) ? MPI_IN_PLACE : sent->data();
    const MPI_Comm comm = context.comm;

    const char* function = nullptr;
    switch (random.draw_below(5)) {
        case 0:
            function =
                CALL_COLLECTIVE(MPI_Reduce, MPI_Ireduce, sent->data(), received->data(), count, type, op, root, comm);
            break;
        case 1:
            function = CALL_COLLECTIVE(MPI_Scan, MPI_Iscan, source, received->data(), count, type, op, comm);
            break;
        case 2:
            function = CALL_COLLECTIVE(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, sent->data(),
                                       received->data(), count, type, op, comm);
            break;
        default:
            function = CALL_COLLECTIVE(MPI_Allreduce, MPI_Iallreduce, source, received->data(), count, type, op, comm);
    }
    return {function, [sent, received, operation] {
                return format_values(received->format_checksum(), "callbacks",
                                     operation ? operation->get_call_count() : 0);
            }};
}

void add_collective(Context& context, RequestSet& requests, Variant variant) {
    context.inject_delay();
    MPI_Request handle = MPI_REQUEST_NULL;
    const auto start = context.shared_random.draw_one_in(2) ? start_reduction : start_data_movement;
    StartedCollective started = start(context, variant, &handle);
    if (variant == Variant::blocking) return record(started.function, started.format_result());
    const bool is_persistent = variant == Variant::persistent;
    Request& request = requests.add(format_values(is_persistent ? "persistent" : "nonblocking", started.function));
    request.handle = handle;
    request.is_persistent = is_persistent;
    request.supports_polling = !is_persistent || can_poll_all_request_kinds;

    request.format_result = std::move(started.format_result);
}

}  // namespace

void add_collectives(Context& context, RequestSet& requests) {
    Random& random = context.shared_random;
    for (int remaining = random.draw_between(1, 4); remaining > 0; --remaining) {
        add_collective(context, requests, random.choose({Variant::blocking, Variant::nonblocking}));
    }
}

#if HAS_MPI_4_0
void add_persistent_collective(Context& context, RequestSet& requests) {
    add_collective(context, requests, Variant::persistent);
}
#endif

void run_collectives(Context& context) {
    RequestSet requests;
    // Repeating the same calls reaches the layer's caches.
    const Random initial_state = context.shared_random;
    for (int round = context.shared_random.draw_between(1, 3); round > 0; --round) {
        context.shared_random = initial_state;
        add_collectives(context, requests);
    }
    add_collectives(context, requests);
    requests.complete(context);
}

}  // namespace differential
