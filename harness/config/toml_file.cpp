#include "harness/config/toml_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/support/files.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace {

[[noreturn]] void throw_error_at(const toml::source_region& region, std::string_view message) {
    throw UserError(fmt::format("'{}', line {}: {}", region.path ? *region.path : "", region.begin.line, message));
}

// A no-break space (U+00A0) pasted from a web page looks like a space, but breaks a pattern or an argument.
std::string get_validated_string(const toml::node& value) {
    std::string text = value.value_or("");
    if (text.find("\u00A0") != std::string::npos) {
        throw_error_at(value.source(), fmt::format("'{}' holds a no-break space; type an ordinary one", text));
    }
    return text;
}

}  // namespace

TomlTable::TomlTable(const toml::node& node, const std::vector<std::string_view>& known_keys)
    : table_(node.as_table()) {
    if (table_ == nullptr) throw_error_at(node.source(), "expected a table");
    for (const auto& [key, value] : *table_) {
        if (std::ranges::find(known_keys, key.str()) != known_keys.end()) continue;
        throw_error_at(key.source(),
                       fmt::format("unknown key '{}'; expected {}", key.str(), fmt::join(known_keys, ", ")));
    }
}

std::string TomlTable::get_free_text(std::string_view key) const {
    const toml::node* value = table_->get(key);
    if (value == nullptr) return {};
    if (!value->is_string()) throw_error_at(value->source(), fmt::format("'{}' must be a string in quotes", key));
    return value->value_or("");
}

std::string TomlTable::get_string(std::string_view key) const {
    return get_free_text(key).empty() ? "" : get_validated_string(*table_->get(key));
}

std::vector<std::string> TomlTable::get_string_list(std::string_view key) const {
    const toml::node* value = table_->get(key);
    if (value == nullptr) return {};
    const toml::array* list = value->as_array();
    if (list == nullptr || !(list->empty() || list->is_homogeneous<std::string>())) {
        throw_error_at(value->source(), fmt::format(R"('{}' must be a list of strings, such as ["a", "b"])", key));
    }
    std::vector<std::string> result;
    for (const toml::node& item : *list) result.push_back(get_validated_string(item));
    return result;
}

std::vector<std::string> TomlTable::get_scalar_list(std::string_view key) const {
    const toml::node* value = table_->get(key);
    if (value == nullptr) return {};
    const toml::array* list = value->as_array();
    if (list == nullptr) throw_error(key, fmt::format("'{}' must be a list in square brackets", key));
    if (list->empty()) throw_error(key, fmt::format("'{}' is empty; leave it out to get the default", key));
    std::vector<std::string> result;
    for (const toml::node& item : *list) {
        if (!item.is_string() && !item.is_integer())
            throw_error_at(item.source(), fmt::format("'{}' may hold only integers, and strings in quotes", key));
        result.push_back(item.is_string() ? get_validated_string(item) : std::to_string(item.value_or(0L)));
    }
    return result;
}

Variables TomlTable::get_variables(std::string_view key) const {
    const toml::node* table = table_->get(key);
    if (table == nullptr) return {};
    if (!table->is_table())
        throw_error_at(table->source(), fmt::format(R"('{}' must be like {{ NAME = "value" }})", key));
    Variables result;
    for (const auto& [name, value] : *table->as_table()) {
        if (!is_valid_name(name.str(), "_"))
            throw_error_at(name.source(), fmt::format("'{}' is not a valid variable name", name.str()));
        if (!value.is_string() && !value.is_integer()) {
            throw_error_at(value.source(), fmt::format("'{}' must be a string in quotes, or an integer", name.str()));
        }
        result.emplace(name.str(),
                       value.is_string() ? get_validated_string(value) : std::to_string(value.value_or(0L)));
    }
    return result;
}

std::string TomlTable::get_path(std::string_view key) const { return resolve_path(get_string(key)); }

Command TomlTable::get_command(std::string_view key) const {
    Command arguments = get_string_list(key);
    if (!arguments.empty()) arguments.front() = resolve_path(arguments.front());
    return arguments;
}

double TomlTable::get_positive_number(std::string_view key, double default_value) const {
    const toml::node* value = table_->get(key);
    if (value == nullptr) return default_value;
    const double number = value->value_or(0.0);
    if (!(number > 0))
        throw_error_at(value->source(), fmt::format("'{}' must be a number above 0, without quotes", key));
    return number;
}

void TomlTable::throw_error(std::string_view message) const { throw_error_at(table_->source(), message); }

void TomlTable::throw_error(std::string_view key, std::string_view message) const {
    throw_error_at(table_->contains(key) ? table_->get(key)->source() : table_->source(), message);
}

std::string TomlTable::resolve_path(const std::string& path) const {
    if (path.starts_with("~/")) return get_environment_variable("HOME") + path.substr(1);
    if (path.find('/') == std::string::npos) return path;
    return (std::filesystem::absolute(*table_->source().path).parent_path() / path).lexically_normal();
}

TomlFile::TomlFile(const std::filesystem::path& file) : file_(file) {
    const std::string text = read_file(file);
    if (text.find('\0') != std::string::npos) {
        throw UserError(fmt::format("'{}' is not UTF-8 text, as TOML must be; save it as UTF-8", file.string()));
    }
    try {
        document_ = toml::parse(text, file.string());
    } catch (const toml::parse_error& error) {
        throw_error_at(error.source(), error.description());
    }
    const TomlTable sections(document_, {"mpi", "checker", "failure", "sweep", "suppress"});
}

std::vector<std::pair<std::string, TomlTable>> TomlFile::get_named_tables(
    std::string_view section, const std::vector<std::string_view>& known_keys) const {
    const toml::table* tables = document_[section].as_table();
    if (tables == nullptr || tables->empty()) {
        throw UserError(fmt::format("'{}' holds no [{}.NAME] table", file_.string(), section));
    }
    std::multimap<toml::source_index, std::pair<std::string, TomlTable>> by_line;
    for (const auto& [name, table] : *tables) {
        if (!table.is_table()) throw_error_at(name.source(), fmt::format("expected [{}.NAME] before this", section));
        by_line.emplace(name.source().begin.line, std::pair(std::string(name.str()), TomlTable(table, known_keys)));
    }
    std::vector<std::pair<std::string, TomlTable>> result;
    result.reserve(by_line.size());
    for (const auto& [line, entry] : by_line) result.push_back(entry);
    return result;
}

std::vector<TomlTable> TomlFile::get_table_array(std::string_view section,
                                                 const std::vector<std::string_view>& known_keys) const {
    const toml::node* list = document_.get(section);
    if (list == nullptr) return {};
    if (!list->is_array_of_tables()) throw_error_at(list->source(), fmt::format("expected [[{}]]", section));
    std::vector<TomlTable> result;
    for (const toml::node& table : *list->as_array()) result.emplace_back(table, known_keys);
    return result;
}

}  // namespace mpisafe
