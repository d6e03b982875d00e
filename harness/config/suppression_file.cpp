#include "harness/config/suppression_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "harness/config/toml_file.hpp"
#include "safety/core/config/checks.hpp"

namespace mpisafe {
namespace {

// A pattern that can never match would hide a typo, and an empty pattern would match everything.
std::string get_pattern(const TomlTable& table, std::string_view key) {
    std::string pattern = table.get_string(key);
    if (table.has(key) && pattern.empty())
        table.throw_error(fmt::format(R"('{}' is empty; "*" matches anything)", key));
    if (pattern.starts_with(' ') || pattern.ends_with(' ') ||
        std::ranges::any_of(pattern, [](unsigned char character) { return character < ' '; })) {
        table.throw_error(fmt::format("'{}' starts or ends with a space, or holds a control character", key));
    }
    return pattern;
}

void validate_line_pattern(const TomlTable& table, const std::string& file_pattern) {
    const auto [path, line] = split_line_pattern(file_pattern);
    if (!line) return;
    const bool is_range = line->find('-') != std::string::npos && line->find('[') == std::string::npos;
    if (path.empty() || line->empty() || is_range || line->find_first_not_of("0123456789*?[]!-") != std::string::npos)
        table.throw_error("file",
                          fmt::format("'{}' is not FILE or FILE:LINE, as in halo.c:41 or halo.c:4[0-5]", file_pattern));
}

// A literal directory must not act as a pattern, nor hold the tab that separates the encoded rules.
std::string to_literal_pattern(std::string path) {
    std::ranges::replace_if(
        path, [](char character) { return std::strchr("*[\t", character) != nullptr; }, '?');
    return path;
}

// The patterns that a path pattern stands for: as written, and with its leading directories made absolute, before
// and after resolving symbolic links. "./" and "../" start at the suppression file's directory, and "~/" at $HOME.
std::set<std::string> expand_path_pattern(const std::string& pattern, const std::filesystem::path& base_directory) {
    const bool is_in_home = pattern.starts_with("~/");
    if (!is_in_home && !pattern.starts_with('/') && !pattern.starts_with("./") && !pattern.starts_with("../"))
        return {pattern};
    const std::size_t literal_size = pattern.rfind('/', pattern.find_first_of("*?[")) + 1;
    const std::string literal = pattern.substr(0, literal_size);
    const std::filesystem::path directory =
        (base_directory / (is_in_home ? get_environment_variable("HOME") + literal.substr(1) : literal))
            .lexically_normal();
    std::set<std::string> patterns{pattern};
    std::error_code error;
    for (const std::filesystem::path& alias : {directory, std::filesystem::canonical(directory, error)}) {
        if (!alias.empty()) patterns.insert(to_literal_pattern(alias / "") + pattern.substr(literal_size));
    }
    return patterns;
}

}  // namespace

std::vector<Suppression> read_suppressions(const std::filesystem::path& file) {
    const TomlFile document(file);
    const std::filesystem::path base_directory = std::filesystem::absolute(file).parent_path();
    std::vector<Suppression> rules;
    for (const TomlTable& table :
         document.get_table_array("suppress", {"check", "function", "library", "file", "reason"})) {
        const Suppression rule{get_pattern(table, "check"), get_pattern(table, "function"),
                               get_pattern(table, "library"), get_pattern(table, "file")};
        if ((rule.check + rule.function + rule.library + rule.file).empty())
            table.throw_error("a suppression needs a check, function, library or file");
        validate_line_pattern(table, rule.file);
        const std::string stem = rule.check.substr(0, rule.check.find('.'));
        std::set<std::string> check_names;
        for (const CheckInfo& info : check_table) check_names.emplace(info.get_family());
        if (std::ranges::none_of(check_names, [&](const std::string& name) { return Suppression{stem}.covers(name); }))
            table.throw_error(fmt::format("unknown check '{}'; expected {}", rule.check, fmt::join(check_names, ", ")));
        for (const std::string& library : expand_path_pattern(rule.library, base_directory)) {
            for (const std::string& source : expand_path_pattern(rule.file, base_directory))
                rules.push_back({rule.check, rule.function, library, source});
        }
    }
    return rules;
}

}  // namespace mpisafe
