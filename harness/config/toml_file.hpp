// Reads user-written TOML files. Every invalid input is a UserError that names the file and the line.
#pragma once

#include <toml++/toml.h>

#include <filesystem>
#include <vector>

#include "harness/launch/process.hpp"

namespace mpisafe {

// A table that rejects unknown keys, so that a misspelled key is never ignored.
class TomlTable {
public:
    TomlTable(const toml::node& node, const std::vector<std::string_view>& known_keys);

    bool has(std::string_view key) const { return table_->contains(key); }
    // An absent key gives an empty value. Only free text may contain a no-break space.
    std::string get_free_text(std::string_view key) const;
    std::string get_string(std::string_view key) const;
    std::vector<std::string> get_string_list(std::string_view key) const;
    // A list of strings or integers, converted to strings. An empty list is an error.
    std::vector<std::string> get_scalar_list(std::string_view key) const;
    Variables get_variables(std::string_view key) const;
    // "~/" is the home directory; any other relative path with a "/" starts at the file's directory.
    std::string get_path(std::string_view key) const;
    // An argument list whose first element is resolved as by get_path().
    Command get_command(std::string_view key) const;
    double get_positive_number(std::string_view key, double default_value) const;

    [[noreturn]] void throw_error(std::string_view message) const;
    // Reports the line of `key`, or of the table if `key` is absent.
    [[noreturn]] void throw_error(std::string_view key, std::string_view message) const;

private:
    std::string resolve_path(const std::string& path) const;

    const toml::table* table_;
};

// One file may hold libraries, checkers, sweeps, suppressions and known failures together.
class TomlFile {
public:
    explicit TomlFile(const std::filesystem::path& file);

    // Each [section.NAME], in file order. Throws if there is none.
    std::vector<std::pair<std::string, TomlTable>> get_named_tables(
        std::string_view section, const std::vector<std::string_view>& known_keys) const;
    // Each [[section]].
    std::vector<TomlTable> get_table_array(std::string_view section,
                                           const std::vector<std::string_view>& known_keys) const;

private:
    std::filesystem::path file_;
    toml::table document_;
};

}  // namespace mpisafe
