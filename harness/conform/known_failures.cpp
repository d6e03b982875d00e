#include "harness/conform/known_failures.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/config/toml_file.hpp"
#include "harness/suite/suite_options.hpp"

namespace mpisafe {
namespace {

bool matches_any(const std::vector<std::string>& patterns, std::string_view text) {
    return std::ranges::any_of(patterns,
                               [&](const std::string& pattern) { return matches_filter(pattern, std::string(text)); });
}

}  // namespace

void KnownFailures::read(const std::filesystem::path& file) {
    const TomlFile toml(file);
    for (const TomlTable& table :
         toml.get_table_array("failure", {"libraries", "modes", "cases", "outcomes", "reason"})) {
        const auto patterns = [&](const char* key) {
            std::vector<std::string> list = table.get_string_list(key);
            if (list.empty()) table.throw_error(fmt::format("a known failure needs '{}', a list of strings", key));
            return list;
        };
        entries_.push_back({patterns("libraries"), patterns("modes"), patterns("cases"), patterns("outcomes"),
                            table.get_free_text("reason")});
        if (entries_.back().reason.empty()) table.throw_error("a known failure needs a 'reason'");
        for (const std::string& pattern : entries_.back().outcomes) {
            const auto matches_name = [&](std::string_view name) { return matches_any({pattern}, name); };
            if (std::ranges::none_of(outcome_names, matches_name))
                table.throw_error(fmt::format("'{}' matches no outcome", pattern));
        }
    }
}

std::string KnownFailures::find_reason(const Row& row) const {
    for (const Entry& entry : entries_) {
        if (matches_any(entry.libraries, row.mpi->version) &&
            matches_any(entry.modes, row.get_configuration().get_mode_name()) &&
            matches_any(entry.cases, row.entry->id) && matches_any(entry.outcomes, to_string(row.result.outcome))) {
            return entry.reason;
        }
    }
    return {};
}

}  // namespace mpisafe
