// Serializes the ranks' argument reports and formats them as one finding.
#include "safety/core/collectives/rank_argument_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cereal/types/map.hpp>

#include "safety/core/support/rank_ranges.hpp"
#include "safety/core/support/serialization.hpp"

namespace mpisafe {

template <class Archive>
void serialize(Archive& archive, RankArgumentReport::Part& part) {
    archive(cereal::binary_data(&part.flow, sizeof part.flow), part.text);
}

template <class Archive>
void serialize(Archive& archive, RankArgumentReport& report) {
    archive(report.rank, report.group, report.statement, report.site, report.sent, report.received,
            report.is_truncated);
}

namespace {

// These limits bound the length of a finding and the time to format it, at any job size.
constexpr std::size_t max_groups = 6;
constexpr std::size_t max_ranges = 8;
constexpr std::size_t max_pairs_searched = 20'000'000;

std::vector<std::string> group_by(const std::vector<RankArgumentReport>& reports,
                                  std::string RankArgumentReport::*field, const char* separator) {
    std::map<std::string_view, std::vector<int>> ranks;
    std::vector<std::string_view> order;
    for (const RankArgumentReport& report : reports) {
        std::vector<int>& group = ranks[report.*field];
        if (group.empty()) order.emplace_back(report.*field);
        group.push_back(report.rank);
    }
    std::vector<std::string> groups;
    for (const std::string_view value : order) {
        if (groups.size() == max_groups) {
            groups.push_back(fmt::format("and {} more groups", order.size() - max_groups));
            break;
        }
        groups.push_back(fmt::format("{}{}{}", format_ranks(ranks[value]), separator, value));
    }
    return groups;
}

// Returns null if `parts` was truncated and has no entry for `peer`.
const RankArgumentReport::Part* find_part(const RankArgumentReport::Parts& parts, int peer, bool is_truncated) {
    static const RankArgumentReport::Part empty_part{{}, "nothing"};
    auto found = parts.find(peer);
    if (found == parts.end()) found = parts.find(RankArgumentReport::each_peer);
    if (found != parts.end()) return &found->second;
    return is_truncated ? nullptr : &empty_part;
}

std::string format_mismatched_pair(const std::vector<RankArgumentReport>& reports, MismatchKind mismatch,
                                   bool between_groups) {
    std::string within_one_rank;
    std::size_t searched = 0;
    for (const RankArgumentReport& sender : reports) {
        for (const RankArgumentReport& receiver : reports) {
            if (++searched > max_pairs_searched) return within_one_rank;
            if (between_groups && sender.group == receiver.group) continue;
            const RankArgumentReport::Part* sent = find_part(sender.sent, receiver.rank, sender.is_truncated);
            const RankArgumentReport::Part* received = find_part(receiver.received, sender.rank, receiver.is_truncated);
            if (sent == nullptr || received == nullptr) continue;
            DataChecksum imbalance = sent->flow;
            imbalance.add(received->flow, -1);
            const MismatchKind found = classify_imbalance(imbalance);
            if (found == MismatchKind::none || (found == MismatchKind::portability && mismatch != found)) continue;
            std::string text = fmt::format("\nrank {} sends {} to rank {}, which expects {}", sender.rank, sent->text,
                                           receiver.rank, received->text);
            if (sender.rank != receiver.rank) return text;
            within_one_rank = std::move(text);
        }
    }
    return within_one_rank;
}

}  // namespace

std::string RankArgumentReport::encode() const { return wire::encode(*this); }

RankArgumentReport RankArgumentReport::decode(const std::string& text) {
    return wire::decode<RankArgumentReport>(text);
}

std::string format_ranks(const std::vector<int>& ranks) {
    const std::vector<std::string> ranges = format_rank_ranges(ranks, max_ranges);
    return fmt::format("{} {}", ranks.size() == 1 ? "rank" : "ranks", fmt::join(ranges, ", "));
}

std::string format_mismatch(std::vector<RankArgumentReport> reports, MismatchKind mismatch, bool between_groups) {
    std::ranges::sort(reports, {}, &RankArgumentReport::rank);
    std::string text = fmt::format("{}", fmt::join(group_by(reports, &RankArgumentReport::statement, " "), "; "));
    if (mismatch >= MismatchKind::counts) text += format_mismatched_pair(reports, mismatch, between_groups);
    const std::vector<std::string> sites = group_by(reports, &RankArgumentReport::site, ": ");
    if (sites.size() > 1) text += fmt::format("\n{}", fmt::join(sites, "\n"));
    return text;
}

}  // namespace mpisafe
