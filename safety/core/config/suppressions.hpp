// Defines the rules that suppress findings. The mpisafe command parses the file and passes the rules to the layer as
// text.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace mpisafe {

// The MPI call site against which a rule is matched.
struct SuppressionTarget {
    std::string call;                        // "MPI_Recv"
    std::string function;                    // the caller, as in "exchange()"
    std::vector<std::string> library_paths;  // every alias of the shared library or program
    std::vector<std::string> source_paths;   // every alias of the source file; empty without debug information
    int line = 0;
};

// Each member is a glob pattern without tabs. An empty pattern matches anything.
struct Suppression {
    std::string check{};
    std::string function{};  // the MPI function or its caller
    std::string library{};
    std::string file{};  // with or without ":LINE"

    bool covers(const std::string& check_name) const;
    bool covers(const std::string& check_name, const SuppressionTarget& target) const;
};

// "src/halo.c:41" becomes {"src/halo.c", "41"}.
std::pair<std::string, std::optional<std::string>> split_line_pattern(const std::string& pattern);

// The text starts with `file`, so that a process can detect inherited rules that came from a different file.
std::string encode_suppressions(const std::string& file, const std::vector<Suppression>& rules);
// Throws std::invalid_argument unless `text` came from `file`.
std::vector<Suppression> decode_suppressions(const std::string& file, std::string_view text);

}  // namespace mpisafe
