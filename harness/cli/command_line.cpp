#include "harness/cli/command_line.hpp"

#include <fmt/core.h>

#include "harness/build_info.hpp"
#include "harness/commands/command_registry.hpp"
#include "harness/launch/mpi.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace {

void add_launch_override_options(CommandRegistry& registry, const std::string& name) {
    CLI::App& command = *registry.app.get_subcommand(name);
    auto& overrides = registry.create_options<LaunchOverrides>();
    command.add_option("--hosts", overrides.hosts, "Start the ranks on these hosts, as in node1,node2:4")
        ->type_name("HOST[:SLOTS]")
        ->allow_extra_args(false)
        ->delimiter(',');
    const auto set_launcher = [&overrides](const std::string& line) {
        overrides.launcher = CLI::detail::split_up(line);
        if (overrides.launcher.empty()) throw UserError("--launcher needs a command, such as srun");
    };
    command.add_option_function<std::string>("--launcher", set_launcher, "Launcher command, such as srun")
        ->type_name("COMMAND");
    std::function<int()>& action = registry.entries.at(name).action;
    action = [&overrides, command_action = action] {
        apply_launch_overrides(overrides);
        return command_action();
    };
}

void register_commands(CommandRegistry& registry) {
    registry.app.set_version_flag("--version",
                                  fmt::format("mpisafe {} (commit {})", build_info::version, build_info::commit));
    registry.app.footer(
        "Examples:\n"
        "  mpisafe all --out out                 test and time every MPI, then write out/report.html\n"
        "  mpisafe run -n 4 -- ./halo input.dat  check your own program\n"
        "  mpisafe conform --help                the options of one command");
    registry.app.require_subcommand(0, 1);
    for (const auto register_command :
         {register_list, register_add, register_remove, register_all, register_conform, register_bench, register_paper,
          register_report, register_compare, register_run, register_exec, register_summary}) {
        register_command(registry);
    }
    for (const char* name : {"all", "conform", "bench", "paper", "run"}) add_launch_override_options(registry, name);
    register_completion(registry);
}

// CLI11's error names the flag even if the invalid value came from its environment variable.
std::string format_variable_hint(const CommandRegistry& registry, const std::string& command, std::string_view error) {
    if (!registry.entries.contains(command)) return "";
    for (const CLI::Option* option : registry.app.get_subcommand(command)->get_options()) {
        const std::string variable = option->get_envname();
        const bool is_named_in_error = error.find(option->get_name()) != std::string_view::npos;
        if (is_named_in_error && !variable.empty() && std::getenv(variable.c_str()) != nullptr)
            return " (or " + variable + ")";
    }
    return "";
}

}  // namespace

int run_command_line(std::vector<std::string> arguments) {
    CommandRegistry registry;
    // Every rank of a job waits for `exec`, and registering all the commands takes milliseconds.
    if (!arguments.empty() && arguments.front() == "exec") {
        register_exec(registry);
    } else {
        register_commands(registry);
    }
    if (arguments.empty()) throw UserError("no command was given; `mpisafe --help` lists them");
    const std::string name = arguments.front();
    if (!name.starts_with('-') && !registry.entries.contains(name)) {
        throw UserError(fmt::format("unknown command '{}'; `mpisafe --help` lists the commands", name));
    }
    if (registry.entries.contains(name) && registry.entries.at(name).before_parsing)
        registry.entries.at(name).before_parsing(arguments);
    try {
        registry.app.parse(std::vector(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::Success& request) {
        return registry.app.exit(request);
    } catch (const CLI::ParseError& error) {
        throw UserError(fmt::format("{}{}; see `mpisafe {}--help`", error.what(),
                                    format_variable_hint(registry, name, error.what()),
                                    registry.entries.contains(name) ? name + ' ' : ""));
    }
    if (!registry.entries.contains(name)) throw UserError("the command must come first; see `mpisafe --help`");
    return registry.entries.at(name).action();
}

}  // namespace mpisafe
