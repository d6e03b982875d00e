#include "harness/config/mpi_definition.hpp"

#include "harness/config/toml_file.hpp"

namespace mpisafe {

std::vector<MpiDefinition> read_mpi_definitions(const std::filesystem::path& file) {
    const TomlFile toml(file);
    std::vector<MpiDefinition> definitions;
    for (const auto& [name, table] : toml.get_named_tables(
             "mpi", {"prefix", "compiler", "launcher", "launcher_arguments", "environment", "hosts"})) {
        std::string prefix = table.get_path("prefix");
        if (!prefix.empty()) prefix = std::filesystem::absolute(file).parent_path() / prefix;
        definitions.push_back({name, prefix, table.get_path("compiler"), table.get_path("launcher"),
                               table.get_string_list("launcher_arguments"), table.get_variables("environment"),
                               table.get_string_list("hosts")});
    }
    return definitions;
}

}  // namespace mpisafe
