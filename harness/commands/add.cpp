#include <fmt/core.h>

#include <algorithm>

#include "harness/commands/command_registry.hpp"
#include "harness/commands/list.hpp"
#include "harness/config/added_mpis.hpp"
#include "harness/launch/job.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace fs = std::filesystem;
namespace {

struct AddOptions {
    MpiDefinition library;  // or, with nothing but a name, a TOML file
    bool bench = false;
};

int add_mpis(const AddOptions& options) {
    const MpiDefinition& definition = options.library;
    const bool is_defined_by_flags =
        !definition.prefix.empty() || !definition.compiler.empty() || !definition.launcher.empty();
    if (!is_defined_by_flags && !fs::exists(definition.name)) {
        throw UserError(
            fmt::format("'{}' is not a file; a library's name needs --prefix or --compiler", definition.name));
    }
    std::map<fs::path, std::string> files;
    const std::string jobs = get_environment_variable("CMAKE_BUILD_PARALLEL_LEVEL");
    Command build{"cmake",
                  "--build",
                  get_build_directory(),
                  "--parallel",
                  jobs.empty() ? std::to_string(std::min(get_available_core_count(), 8)) : jobs,
                  "--target"};
    for (const MpiDefinition& library :
         is_defined_by_flags ? std::vector{definition} : read_mpi_definitions(definition.name)) {
        files[get_definition_path(library.name)] = serialize_definition(library, options.bench);
        build.push_back("mpi-" + library.name);
    }
    store_and_configure(files);
    if (!run_process(build, {}, {.streams = Streams::inherited}).succeeded()) {
        throw UserError("the build failed; fix it and add the library again, or run `mpisafe remove`");
    }
    return print_mpi_list();
}

}  // namespace

void register_add(CommandRegistry& registry) {
    auto& added = registry.create_options<AddOptions>();
    CLI::App& command = registry.add("add", "Add an MPI library to this build, and build what `conform` needs",
                                     "mpisafe add vendor --prefix /opt/vendor\n"
                                     "  mpisafe add nightly --compiler bin/mpicc --launcher bin/mpiexec\n"
                                     "  mpisafe add site.toml",
                                     [&] { return add_mpis(added); });
    MpiDefinition& library = added.library;
    command.add_option("NAME", library.name, "The library's name, or a TOML file of libraries")
        ->required()
        ->type_name("");
    command.add_option("--prefix", library.prefix, "Installation prefix, with bin/ and lib/")->type_name("DIR");
    command.add_option("--compiler", library.compiler, "C compiler wrapper")->type_name("MPICC");
    command.add_option("--launcher", library.launcher, "Launcher (default: the one beside the wrapper)")
        ->type_name("MPIRUN");
    command.add_flag("--bench", added.bench, "Build the benchmarks too");
}

}  // namespace mpisafe
