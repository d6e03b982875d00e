// `mpisafe completion`: a bash script, generated from the command registry.
#include <fmt/core.h>

#include "harness/commands/command_registry.hpp"

namespace mpisafe {
namespace {

// The key of an option is COMMAND:NAME, as in "run:--mpi".
constexpr const char* bash_template = R"(# Completion for mpisafe, from `mpisafe completion bash`.
_mpisafe() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} command=${{COMP_WORDS[1]}} choices index
    local -A options=({options})
    local -A values=({values})
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        choices="{commands}"
    else
        for ((index = 2; index < COMP_CWORD; ++index)); do
            if [[ ${{values[$command:${{COMP_WORDS[index]}}]+set}} ]]; then
                ((++index))
            elif [[ " {program_commands}" == *" $command "* && ${{COMP_WORDS[index]}} != -?* ]]; then
                return  # the rest belongs to the user's program
            fi
        done
        if ((index > COMP_CWORD)); then
            choices=${{values[$command:${{COMP_WORDS[COMP_CWORD - 1]}}]}}
            [[ $choices != MPI ]] || choices=$("${{COMP_WORDS[0]}}" list 2>/dev/null | awk 'NR > 1 {{ print $1 }}')
        elif [[ $word == -* ]]; then
            choices=${{options[$command]-}}
        fi
    fi
    mapfile -t COMPREPLY < <(compgen -W "${{choices-}}" -- "$word")
}}
complete -o default -F _mpisafe mpisafe
)";

std::vector<std::string> get_option_names(const CLI::Option& option) {
    std::vector<std::string> names;
    for (const std::string& name : option.get_lnames()) names.push_back("--" + name);
    for (const std::string& name : option.get_snames()) names.push_back('-' + name);
    return names;
}

std::string generate_bash_script(const CommandRegistry& registry) {
    std::string commands;
    std::string program_commands;
    std::string options;
    std::string values;
    for (const CLI::Option* option : registry.app.get_options()) commands += get_option_names(*option).front() + ' ';
    for (const auto& [name, entry] : registry.entries) {
        commands += name + ' ';
        if (entry.before_parsing) program_commands += name + ' ';
        std::string names;
        const CLI::App& command = *registry.app.get_subcommand(name);
        for (const CLI::Option* option : command.get_options()) {
            for (const std::string& option_name : get_option_names(*option)) {
                names += option_name + ' ';
                if (option->get_items_expected_max() == 0) continue;
                values +=
                    fmt::format("\n        [{}:{}]={}", name, option_name, option_name.ends_with("-mpi") ? "MPI" : "");
            }
        }
        options += fmt::format("\n        [{}]='{}'", name, names);
    }
    return fmt::format(bash_template, fmt::arg("commands", commands), fmt::arg("program_commands", program_commands),
                       fmt::arg("options", options), fmt::arg("values", values));
}

}  // namespace

void register_completion(CommandRegistry& registry) {
    const auto print = [&registry] {
        fmt::print("{}", generate_bash_script(registry));
        return 0;
    };
    registry.add("completion", "Print a shell completion script", "source <(mpisafe completion bash)", print)
        .add_option("SHELL", registry.create_options<std::string>(), "bash")
        ->check(CLI::IsMember({"bash"}).description(""))
        ->type_name("");
}

}  // namespace mpisafe
