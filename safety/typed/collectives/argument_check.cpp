#include "safety/typed/collectives/argument_check.hpp"

#include "safety/typed/base/error.hpp"
#include "safety/typed/transports/mpi_helpers.hpp"

namespace mpisafe::typed::detail {
namespace {

constexpr std::int64_t unspecified_count = -1;

// CollectiveArguments in the form that is reduced and broadcast. The fields are signed, since some libraries compute
// MPI_MAX of unsigned types incorrectly.
struct PackedArguments {
    std::int64_t call;
    std::int64_t root;
    std::int64_t reduction;
    std::int64_t count;
    TypeDefinition type;

    [[nodiscard]] std::int64_t call_key() const { return (root * 256 + call) * 256 + reduction; }

    [[nodiscard]] std::string to_string() const {
        constexpr std::array calls{"barrier", "broadcast", "scatter", "gather", "allreduce", "agree_exit_status"};
        constexpr std::array reductions{"sum",        "product", "minimum", "maximum", "logical_and",
                                        "logical_or", "bit_and", "bit_or",  "bit_xor"};
        std::string text = calls.at(call);
        if (type.key == 0) return text;
        const std::string data = type.format(count);
        text += " of " + (count == unspecified_count ? 'n' + data.substr(data.find(' ')) : data);
        return text + (static_cast<CollectiveCall>(call) == CollectiveCall::allreduce
                           ? std::string(" by ") + reductions.at(reduction)
                           : " with root " + std::to_string(root));
    }
};

// Stores the minimum bitwise inverted, so that one MPI_MAX reduction yields both the maximum and the minimum.
struct Range {
    std::int64_t max = std::numeric_limits<std::int64_t>::min();
    std::int64_t min_inverted = max;

    static Range from_value(std::int64_t value) { return {value, ~value}; }
    [[nodiscard]] bool has_mismatch() const { return max > ~min_inverted; }
};

struct ReducedArguments {
    Range call_key;
    Range key;
    Range count;
    std::int64_t bytes;
    std::int64_t limit_inverted;
};

// Finds the lowest rank that passed the maximum of the mismatched field and the lowest that passed its minimum, and
// throws an error that shows the arguments of both.
[[noreturn]] void throw_mismatch(const PackedArguments& local, const ReducedArguments& reduced, int rank,
                                 MPI_Comm comm) {
    const Fault fault = reduced.call_key.has_mismatch() ? Fault::collective_mismatch
                        : reduced.key.has_mismatch()    ? Fault::type_mismatch
                                                        : Fault::length_mismatch;
    const auto [range, value, prefix] =
        fault == Fault::collective_mismatch ? std::tuple(reduced.call_key, local.call_key(), "collective mismatch")
        : fault == Fault::type_mismatch
            ? std::tuple(reduced.key, static_cast<std::int64_t>(local.type.key), "type mismatch")
            : std::tuple(reduced.count, local.count, "length mismatch");
    constexpr int absent = std::numeric_limits<int>::max();
    std::array ranks{value == range.max ? rank : absent, value == ~range.min_inverted ? rank : absent};
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, ranks.data(), ranks.size(), MPI_INT, MPI_MIN, comm));
    if (ranks[0] > ranks[1]) std::swap(ranks[0], ranks[1]);
    std::array conflicting{local, local};
    for (const int side : {0, 1})
        check_mpi(MPI_Bcast(&conflicting.at(side), sizeof local, MPI_BYTE, ranks.at(side), comm));
    const auto format_side = [&](int side) {
        return "rank " + std::to_string(ranks.at(side)) + " called " + conflicting.at(side).to_string();
    };
    throw Error(
        fault,
        prefix + (": " + format_side(0)) + ", but " + format_side(1) +
            (fault == Fault::type_mismatch ? format_hidden_difference(conflicting[0].type, conflicting[1].type) : ""));
}

}  // namespace

CheckedSizes check_collective_arguments(const CollectiveArguments& arguments, EngineContext& context, MPI_Comm comm) {
    context.require_open();
    const PackedArguments local{static_cast<std::int64_t>(arguments.call), arguments.root,
                                static_cast<std::int64_t>(arguments.reduction),
                                arguments.count ? static_cast<std::int64_t>(*arguments.count) : unspecified_count,
                                arguments.type != nullptr ? arguments.type->definition : TypeDefinition{}};
    const auto limit = std::min<std::uint64_t>(context.limits.message_bytes, std::numeric_limits<std::int64_t>::max());
    ReducedArguments reduced{Range::from_value(local.call_key()),
                             Range::from_value(static_cast<std::int64_t>(local.type.key)),
                             arguments.count ? Range::from_value(local.count) : Range{},
                             static_cast<std::int64_t>(arguments.bytes), ~static_cast<std::int64_t>(limit)};
    // Non-blocking, since a peer may need this rank's pending receives to progress before it can enter the collective.
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, &reduced, sizeof reduced / sizeof(std::int64_t), MPI_INT64_T, MPI_MAX, comm,
                             &request));
    context.progress->wait_until([&] { return test_request(request); });

    if (reduced.call_key.has_mismatch() || reduced.key.has_mismatch())
        throw_mismatch(local, reduced, context.transport->rank(), comm);
    if (arguments.root < 0 || arguments.root >= context.transport->size()) {
        throw Error(Fault::invalid_argument,
                    "root=" + std::to_string(arguments.root) + " is not a rank of the communicator");
    }
    if (reduced.count.has_mismatch()) throw_mismatch(local, reduced, context.transport->rank(), comm);
    return {static_cast<std::size_t>(reduced.count.max), static_cast<std::size_t>(reduced.bytes),
            static_cast<std::size_t>(~reduced.limit_inverted)};
}

void require_within_limit(std::size_t bytes, std::size_t limit) {
    if (bytes <= limit) return;
    throw Error(Fault::too_large, "message too large: the collective needs " + std::to_string(bytes) +
                                      " bytes, above the limit of " + std::to_string(limit));
}

}  // namespace mpisafe::typed::detail
