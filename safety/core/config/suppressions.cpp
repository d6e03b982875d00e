// Matches suppression rules against call sites, and encodes the rules for the environment.
#include "safety/core/config/suppressions.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <sstream>
#include <stdexcept>

namespace mpisafe {
namespace {

bool matches(const std::string& pattern, const std::string& text) {
    return fnmatch(pattern.c_str(), text.c_str(), FNM_NOESCAPE) == 0;
}

// The pattern "deadlock" also matches "deadlock.collective".
bool matches_stem(const std::string& pattern, const std::string& name) {
    return pattern.empty() || matches(pattern, name) || matches(pattern + ".*", name);
}

// A `pattern` without '/' matches the file name. Any other matches the file or a parent directory: from the root if it
// is absolute, and otherwise from any component. `suffix_pattern` matches an optional suffix of the file name.
bool matches_path(const std::string& pattern, const std::vector<std::string>& paths, const char* suffix_pattern) {
    const bool has_directory = pattern.find('/') != std::string::npos;
    return std::ranges::any_of(paths, [&](const std::string& path) {
        const std::string text = has_directory ? path : path.substr(path.rfind('/') + 1);
        const auto matches_with = [&](const char* suffix) {
            return matches(pattern + suffix, text) ||
                   (!pattern.starts_with('/') && matches("*/" + pattern + suffix, text));
        };
        return matches_with("") || matches_with(suffix_pattern) || matches_with(pattern.ends_with('/') ? "*" : "/*");
    });
}

bool matches_source(const std::string& pattern, const SuppressionTarget& target) {
    const auto [path_pattern, line_pattern] = split_line_pattern(pattern);
    return matches_path(path_pattern, target.source_paths, "") &&
           (!line_pattern || matches(*line_pattern, std::to_string(target.line)));
}

// `pattern` may omit the namespaces, template arguments and parameters of `signature`.
bool matches_function(const std::string& pattern, const std::string& signature) {
    for (const char* prefix : {"", "*::", "* "}) {
        for (const char* suffix : {"", "(*", "<*>(*"}) {
            if (matches(prefix + pattern + suffix, signature)) return true;
        }
    }
    return false;
}

}  // namespace

bool Suppression::covers(const std::string& check_name) const { return matches_stem(check, check_name); }

bool Suppression::covers(const std::string& check_name, const SuppressionTarget& target) const {
    return covers(check_name) &&
           (function.empty() || matches(function, target.call) || matches_function(function, target.function)) &&
           (library.empty() || matches_path(library, target.library_paths, ".*")) &&
           (file.empty() || matches_source(file, target));
}

std::pair<std::string, std::optional<std::string>> split_line_pattern(const std::string& pattern) {
    const std::size_t colon = pattern.find(':', pattern.rfind('/') + 1);
    if (colon == std::string::npos) return {pattern, std::nullopt};
    return {pattern.substr(0, colon), pattern.substr(colon + 1)};
}

std::string encode_suppressions(const std::string& file, const std::vector<Suppression>& rules) {
    std::string text = file + '\t';
    for (const Suppression& rule : rules) {
        for (const std::string* pattern : {&rule.check, &rule.function, &rule.library, &rule.file})
            text.append(*pattern).append("\t");
    }
    return text;
}

std::vector<Suppression> decode_suppressions(const std::string& file, std::string_view text) {
    if (file.empty()) return {};
    if (!text.starts_with(file + '\t')) {
        throw std::invalid_argument(
            "MPISAFE_SUPPRESSIONS is read by `mpisafe run` and `mpisafe exec`, so set it before "
            "starting the program with one of them");
    }
    std::istringstream fields{std::string(text.substr(file.size() + 1))};
    const auto read = [&](std::string& pattern) { return !std::getline(fields, pattern, '\t').fail(); };
    std::vector<Suppression> rules;
    for (Suppression rule; read(rule.check) && read(rule.function) && read(rule.library) && read(rule.file);)
        rules.push_back(rule);
    return rules;
}

}  // namespace mpisafe
