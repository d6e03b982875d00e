#include <fmt/core.h>
#include <unistd.h>

#include <cstring>

#include "harness/commands/program_flags.hpp"
#include "harness/launch/job.hpp"
#include "harness/launch/program.hpp"
#include "harness/results/result_files.hpp"
#include "harness/run/layer_settings.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace {

[[noreturn]] void exec_program(const ProgramOptions& options) {
    const Settings settings = prepare_layer_settings();
    const std::filesystem::path program = find_program(options.command.front());
    for (const auto& [name, value] :
         get_layer_variables(choose_mpi(options.command, options.mpi), LaunchProfile::user_program)) {
        setenv(name.c_str(), value.c_str(), 1);
    }
    if (!settings.findings_dir.empty()) {
        prepare_output_directory(settings.findings_dir);
        // A script may change its working directory before it starts the MPI program.
        setenv("MPISAFE_FINDINGS_DIR", std::filesystem::absolute(settings.findings_dir).c_str(), 1);
    }
    execvp(program.c_str(), to_argv(options.command).data());
    throw UserError(fmt::format("cannot start '{}': {}", program.string(), std::strerror(errno)));
}

}  // namespace

void register_exec(CommandRegistry& registry) {
    auto& program = registry.create_options<ProgramOptions>();
    CLI::App& command =
        registry.add("exec", "Execute PROGRAM with libmpisafe.so preloaded, under any launcher",
                     "mpirun -n 4 mpisafe exec ./halo input.dat\n  srun mpisafe exec --strict ./halo", [&]() -> int {
                         require_program(program);
                         exec_program(program);
                     });
    add_program_options(registry, command, program);
}

}  // namespace mpisafe
