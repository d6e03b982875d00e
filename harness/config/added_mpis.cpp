#include "harness/config/added_mpis.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "harness/launch/program.hpp"
#include "harness/results/result_files.hpp"
#include "harness/support/files.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {

namespace fs = std::filesystem;

fs::path get_build_directory() {
    fs::path directory = get_support_directory().parent_path().parent_path();
    if (!fs::exists(directory / "CMakeCache.txt")) {
        throw UserError(
            fmt::format("'{}' is not a CMake build directory, so its libraries are fixed", directory.string()));
    }
    return directory;
}

fs::path get_definition_path(const std::string& name) {
    if (!is_valid_name(name, "_.+-") || !is_valid_name(name.substr(0, 1), "") || name == "python") {
        throw UserError(fmt::format("'{}' is not a valid library name; use letters, digits and _ . + -", name));
    }
    return get_build_directory() / "added-mpis" / (name + ".json");
}

std::string serialize_definition(const MpiDefinition& library, bool bench) {
    if (library.prefix.empty() && library.compiler.empty()) {
        throw UserError(fmt::format("the library '{}' needs a prefix or a compiler", library.name));
    }
    if (!library.prefix.empty() && !fs::is_directory(library.prefix)) {
        throw UserError(fmt::format("the prefix of {}, '{}', is not a directory", library.name, library.prefix));
    }
    const auto resolve_program = [](const std::string& name) {
        return name.empty() ? name : fs::absolute(find_program(name)).lexically_normal().string();
    };
    return format_json(
        {{"prefix", library.prefix.empty() ? "" : fs::absolute(library.prefix).lexically_normal().string()},
         {"compiler", resolve_program(library.compiler)},
         {"launcher", resolve_program(library.launcher)},
         {"launcher_arguments", library.launcher_arguments},
         {"environment", library.environment},
         {"hosts", library.hosts},
         {"bench", bench}});
}

ProcessResult run_cmake() { return run_process({"cmake", get_build_directory()}, {}, {}); }

void store_and_configure(const std::map<fs::path, std::string>& files) {
    std::map<fs::path, std::string> previous_files;
    for (const auto& [file, text] : files) previous_files[file] = fs::exists(file) ? read_file(file) : "";
    const auto store = [](const std::map<fs::path, std::string>& texts) {
        for (const auto& [file, text] : texts) {
            prepare_output_directory(file.parent_path());
            if (text.empty()) {
                fs::remove(file);
            } else {
                write_atomically(file, text);
            }
        }
    };
    store(files);
    const ProcessResult result = run_cmake();
    if (result.succeeded()) return;
    store(previous_files);
    run_cmake();
    fmt::print(stderr, "{}", result.errors);
    throw UserError("CMake failed, so the list of libraries is unchanged");
}

}  // namespace mpisafe
