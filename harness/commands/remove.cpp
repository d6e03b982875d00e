#include <fmt/core.h>

#include "harness/commands/command_registry.hpp"
#include "harness/commands/list.hpp"
#include "harness/config/added_mpis.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace fs = std::filesystem;
namespace {

int remove_mpis(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
        if (!fs::exists(get_definition_path(name))) throw UserError(fmt::format("'{}' is not an added library", name));
    }
    for (const std::string& name : names) fs::remove(get_definition_path(name));
    const ProcessResult result = run_cmake();
    fmt::print(stderr, "{}", result.errors);
    if (!result.succeeded()) throw UserError("the remaining libraries cannot be configured, for the reason above");
    return print_mpi_list();
}

}  // namespace

void register_remove(CommandRegistry& registry) {
    auto& names = registry.create_options<std::vector<std::string>>();
    registry
        .add("remove", "Remove added MPI libraries from this build", "mpisafe remove vendor",
             [&] { return remove_mpis(names); })
        .add_option("NAME", names, "Library names")
        ->required()
        ->type_name("");
}

}  // namespace mpisafe
