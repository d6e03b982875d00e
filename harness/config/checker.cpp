#include "harness/config/checker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "harness/config/toml_file.hpp"
#include "harness/launch/program.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace {

// Many checkers report a deadlock only after their own timeout.
constexpr double default_timeout_factor = 5;

std::shared_ptr<regex_t> compile_pattern(const TomlTable& table) {
    const std::string pattern = table.get_string("pattern");
    if (pattern.empty()) table.throw_error("a checker needs the 'pattern' that marks its findings");
    regex_t expression{};
    if (const int code = regcomp(&expression, pattern.c_str(), REG_EXTENDED | REG_NEWLINE); code != 0) {
        std::array<char, 200> message{};
        regerror(code, &expression, message.data(), message.size());
        table.throw_error(fmt::format("'pattern' is not a valid regular expression: {}", message.data()));
    }
    std::shared_ptr<regex_t> compiled(new regex_t(expression), [](regex_t* regex) {
        regfree(regex);
        delete regex;
    });
    if (regexec(compiled.get(), "", 0, nullptr, 0) == 0) table.throw_error("'pattern' matches even an empty line");
    return compiled;
}

Command resolve_command(const TomlTable& table, std::string_view key) {
    Command command = table.get_command(key);
    try {
        if (!command.empty()) command.front() = find_program(command.front());
    } catch (const UserError& error) {
        table.throw_error(error.what());
    }
    return command;
}

}  // namespace

void Checker::apply_to(Job& job) const {
    job.command.insert(job.command.begin(), wrapper.begin(), wrapper.end());
    job.launcher_override = launcher;
    job.variables.insert(environment.begin(), environment.end());
}

std::string Checker::extract_finding(const std::string& output) const {
    std::string text = output;
    std::ranges::replace(text, '\0', ' ');
    regmatch_t match{};
    if (regexec(compiled.get(), text.c_str(), 1, &match, 0) != 0) return {};
    return text.substr(match.rm_so, std::clamp(match.rm_eo - match.rm_so, 1, 200));
}

std::vector<Checker> read_checkers(const std::vector<std::filesystem::path>& files) {
    std::vector<Checker> checkers;
    for (const std::filesystem::path& file : files) {
        const TomlFile toml(file);
        for (const auto& [name, table] :
             toml.get_named_tables("checker", {"wrapper", "launcher", "environment", "pattern", "patience"})) {
            if (!is_valid_name(name, "_+-")) table.throw_error("a checker's name has only letters, digits and _ + -");
            if (name == "plain" || name == "safe" || std::ranges::count(checkers, name, &Checker::name) > 0) {
                table.throw_error(fmt::format("mode '{}' already exists", name));
            }
            checkers.push_back({name, file, resolve_command(table, "wrapper"), resolve_command(table, "launcher"),
                                table.get_variables("environment"), table.get_string("pattern"), compile_pattern(table),
                                table.get_positive_number("patience", default_timeout_factor)});
            const Checker& added = checkers.back();
            if (added.wrapper.empty() && added.launcher.empty() && added.environment.empty()) {
                table.throw_error("a checker needs a 'wrapper', a 'launcher' or an 'environment' that loads it");
            }
        }
    }
    return checkers;
}

}  // namespace mpisafe
