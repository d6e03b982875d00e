// Formats one rank's CollectiveArguments as the RankArgumentReport for a mismatch finding.
#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "safety/layer/collectives/collective_arguments.hpp"
#include "safety/layer/transport/peers.hpp"

namespace mpisafe {
namespace {

// One more than format_list() shows, so that a truncated list still ends in "...".
constexpr int truncated_peer_count = 9;

constexpr const char* no_significant_arguments = "has no significant arguments in this call";

template <class Item>
std::string format_list(std::size_t length, Item item) {
    constexpr std::size_t max_item_count = 8;
    std::vector<std::string> items;
    for (std::size_t i = 0; i < std::min(length, max_item_count); ++i) items.push_back(fmt::format("{}", item(i)));
    if (length > max_item_count) items.emplace_back("...");
    return fmt::format(fmt::runtime(length == 1 ? "{}" : "[{}]"), fmt::join(items, ", "));
}

std::string format_part_list(const RankArgumentReport::Parts& parts) {
    return format_list(parts.size(),
                       [&](std::size_t i) { return std::next(parts.begin(), static_cast<int>(i))->second.text; });
}

}  // namespace

// A single rank gathers all reports, so in a large job only the root and the lowest ranks list every peer.
bool CollectiveArguments::is_peer_list_truncated(const Side& side) const {
    constexpr int max_untruncated_peer_count = 256;
    return side.peer == each_peer && side.counts_and_types.varies() &&
           communicator_->peer_count > max_untruncated_peer_count && communicator_->rank >= truncated_peer_count &&
           (digest_.ones & ArgumentDigest::has_root.mask()) == 0;
}

RankArgumentReport::Parts CollectiveArguments::format_parts(const Side& side, bool sending) const {
    RankArgumentReport::Parts parts;
    std::size_t visit_index = 0;
    const auto add = [&](int index, int world_rank) {
        const MPI_Count count = side.counts_and_types.count(index);
        const Datatype* type = get_type(side, sending, visit_index++);
        RankArgumentReport::Part& part = parts[world_rank];
        if (!part.text.empty()) part.text += " and ";  // several edges to the same neighbor
        if (type == nullptr || count <= 0) {
            part.text += "nothing";
            return;
        }
        part.flow.add(type->flow(), count);
        const bool count_matters = reduction_op_ && type->signature.count != 1;
        part.text += count_matters ? fmt::format("{} x ({})", count, type->signature.text())
                                   : type->signature.times(count).text();
    };
    if (side.peer == each_peer && !side.counts_and_types.varies()) {
        add(0, RankArgumentReport::each_peer);
    } else {
        for_each_peer(side.peer, sending, [&](int index, int peer) {
            if (peer < truncated_peer_count || !is_peer_list_truncated(side))
                add(index, communicator_->peer(peer).rank);
        });
    }
    return parts;
}

std::string CollectiveArguments::format_mismatched_argument(MismatchKind mismatch,
                                                            const RankArgumentReport& report) const {
    switch (mismatch) {
        case MismatchKind::call:
            return fmt::format("called {}", call_);
        case MismatchKind::root:
            if (communicator_->inter && root_ == MPI_ROOT) return "passed MPI_ROOT";
            if (communicator_->inter && root_ == MPI_PROC_NULL) return "passed MPI_PROC_NULL";
            return fmt::format("passed root {}", root_);
        case MismatchKind::operation:
            return reduction_op_ ? fmt::format("passed {}", reduction_op_->name) : no_significant_arguments;
        case MismatchKind::invalid:
        case MismatchKind::overlap:
            return has_usage_error() ? cold_fields_->usage_error->description : "passed valid arguments";
        case MismatchKind::in_place:
            if ((digest_.flow.traits & DataChecksum::misplaced_in_place) != 0)
                return "passed MPI_IN_PLACE where it is not allowed";
            return in_place_ ? "passed MPI_IN_PLACE" : "passed valid buffers";
        default:
            break;
    }
    std::vector<std::string> clauses;
    const ColdFields cold_fields = cold_fields_ ? *cold_fields_ : ColdFields{};
    for (const auto& argument : cold_fields.arguments) {
        const auto value = [&](std::size_t i) { return argument.second[i]; };
        clauses.push_back(fmt::format("{} {}", argument.first, format_list(argument.second.size(), value)));
    }
    if (!cold_fields.balanced_argument.empty()) clauses.push_back(cold_fields.balanced_argument);
    if (cold_fields.shared_counts.varies()) {
        const auto count = [&](std::size_t i) { return cold_fields.shared_counts.count(static_cast<int>(i)); };
        clauses.push_back("counts " + format_list(communicator_->size, count));
    }
    const std::string sent = format_part_list(report.sent);
    const std::string received = format_part_list(report.received);
    const bool are_sides_equal = sent == received && !report.sent.empty();
    if (are_sides_equal) clauses.push_back(sent);
    if (!are_sides_equal && !report.sent.empty()) clauses.push_back(sent + " to send");
    if (!are_sides_equal && !report.received.empty()) clauses.push_back(received + " to receive");
    return clauses.empty() ? no_significant_arguments : fmt::format("passed {}", fmt::join(clauses, " and "));
}

RankArgumentReport CollectiveArguments::format_arguments(MismatchKind mismatch) const {
    RankArgumentReport report{process->rank, communicator_->in_first_group() ? 0 : 1, {}, site_.text(), {}, {}};
    if (mismatch >= MismatchKind::counts) {
        report.sent = format_parts(sent_, true);
        report.received = format_parts(received_, false);
        report.is_truncated = is_peer_list_truncated(sent_) || is_peer_list_truncated(received_);
    }
    report.statement = format_mismatched_argument(mismatch, report);
    return report;
}

}  // namespace mpisafe
