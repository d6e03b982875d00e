#include "harness/commands/program_flags.hpp"

#include <fmt/core.h>

#include "harness/support/user_error.hpp"
#include "safety/core/config/settings.hpp"

namespace mpisafe {
namespace {

// Formats --help for `run` and `exec`.
class ProgramHelpFormatter : public CLI::Formatter {
    // CLI11 never sees the user's program.
    std::string make_usage(const CLI::App* /*app*/, std::string name) const override {
        return fmt::format("Usage: {} [OPTIONS] [--] PROGRAM [ARGS...]\n", name);
    }

    // "--strict,--no-strict", without the "{false}" that CLI11 appends.
    std::string make_option_name(const CLI::Option* option, bool positional) const override {
        const std::string name = CLI::Formatter::make_option_name(option, positional);
        return name.substr(0, name.find('{'));
    }
};

// A flag only sets its environment variable, so the same code parses and validates both.
CLI::Option* add_setting_option(CLI::App& command, const SettingInfo& setting) {
    const std::string help = fmt::format("{} [{}]", setting.help, setting.variable);
    const auto set = [&setting](const std::string& value) { setenv(setting.variable, value.c_str(), 1); };
    if (std::holds_alternative<bool Settings::*>(setting.field)) {
        return command.add_flag(fmt::format("--{0},!--no-{0}", setting.flag))->description(help)->take_all()->each(set);
    }
    return command.add_option_function<std::string>(fmt::format("--{}", setting.flag), set, help)->type_name("VALUE");
}

// Removes and returns the user's command, which starts after "--" or at the first non-option argument.
Command extract_program_command(const CLI::App& command, std::vector<std::string>& arguments) {
    auto argument = arguments.begin() + 1;
    while (argument != arguments.end() && argument->starts_with('-') && *argument != "--") {
        if (*argument == "-np") *argument = "-n";  // mpirun's spelling
        const CLI::Option* option = command.get_option_no_throw(*argument++);
        if (option != nullptr && option->get_items_expected_max() > 0 && argument != arguments.end()) ++argument;
    }
    Command program(argument != arguments.end() && *argument == "--" ? argument + 1 : argument, arguments.end());
    arguments.erase(argument, arguments.end());
    return program;
}

}  // namespace

void add_program_options(CommandRegistry& registry, CLI::App& command, ProgramOptions& program) {
    command.formatter(std::make_shared<ProgramHelpFormatter>());
    command.add_option("--mpi", program.mpi, "The program's MPI (default: the one that it links)")->type_name("NAME");
    for (const SettingInfo& setting : setting_table)
        add_setting_option(command, setting)->group("Settings of the layer");
    registry.entries.at(command.get_name()).before_parsing = [&](CommandRegistry::Arguments& arguments) {
        program.command = extract_program_command(command, arguments);
    };
}

void require_program(const ProgramOptions& program) {
    if (program.command.empty()) throw UserError("no program was given to run");
}

void add_report_options(CLI::App& command, RunReports& reports) {
    command.add_option("--report", reports.json, "Also write the findings as JSON")->type_name("FILE");
    command.add_option("--junit", reports.junit, "Also write the findings as JUnit XML")->type_name("FILE");
}

}  // namespace mpisafe
