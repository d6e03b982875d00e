#include "harness/suite/suite_options.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "harness/support/user_error.hpp"

namespace mpisafe {

bool matches_filter(const std::string& filter, const std::string& id) {
    const std::string pattern = filter.ends_with('/') ? filter + '*' : filter;
    return fnmatch(pattern.c_str(), id.c_str(), FNM_LEADING_DIR) == 0;
}

std::vector<std::string> select_ids(const std::vector<std::string>& ids, const std::vector<std::string>& filters,
                                    std::string_view noun) {
    for (const std::string& filter : filters) {
        if (std::ranges::none_of(ids, [&](const std::string& id) { return matches_filter(filter, id); })) {
            throw UserError(fmt::format("no {} matches the filter '{}'; --list shows them all", noun, filter));
        }
    }
    std::vector<std::string> selected;
    for (const std::string& id : ids) {
        const auto selects_id = [&](const std::string& filter) { return matches_filter(filter, id); };
        if (filters.empty() || std::ranges::any_of(filters, selects_id)) selected.push_back(id);
    }
    if (selected.empty()) throw UserError(fmt::format("there is no {} to run", noun));
    return selected;
}

}  // namespace mpisafe
