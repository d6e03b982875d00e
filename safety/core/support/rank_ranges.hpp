#pragma once

#include <string>
#include <vector>

namespace mpisafe {

// Run-length encodes ascending ranks: {0, 1, 2, 5} becomes {"0-2", "5"}. After `max_range_count` ranges, a last element
// counts the remaining ranks, as in "and 7 more".
inline std::vector<std::string> format_rank_ranges(const std::vector<int>& ranks, std::size_t max_range_count) {
    std::vector<std::string> ranges;
    for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
        if (ranges.size() == max_range_count) {
            ranges.push_back("and " + std::to_string(ranks.size() - first) + " more");
            break;
        }
        while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
        ranges.push_back(std::to_string(ranks[first]));
        if (last != first) ranges.back().append("-").append(std::to_string(ranks[last]));
    }
    return ranges;
}

}  // namespace mpisafe
