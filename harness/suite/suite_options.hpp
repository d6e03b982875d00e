// The options that `conform`, `bench`, `all` and `paper` share.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mpisafe {

struct SuiteOptions {
    std::vector<std::string> mpis;           // --mpi; pass to select_mpis()
    std::vector<std::string> filters;        // --filter; pass to select_ids()
    bool list = false;                       // --list: print one id at the start of each line, and run nothing
    bool quick = false;                      // --quick
    std::optional<int> group_ranks{};        // --group-ranks, of `bench` and `all`
    std::filesystem::path output_directory;  // --out; the directory exists and is writable, unless `list` is set
};

// Whether the glob `filter` matches `id` or a leading part of it: `type` matches the whole family. `*` also matches
// `/`.
bool matches_filter(const std::string& filter, const std::string& id);

// The `ids` that match any filter, in order; all of them if `filters` is empty. Throws UserError if a filter matches
// nothing or the selection is empty. `noun` is "case" or "benchmark".
std::vector<std::string> select_ids(const std::vector<std::string>& ids, const std::vector<std::string>& filters,
                                    std::string_view noun);

}  // namespace mpisafe
