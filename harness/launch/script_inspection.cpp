#include "harness/launch/script_inspection.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "harness/launch/program.hpp"

namespace mpisafe {
namespace fs = std::filesystem;
namespace {

// Empty unless `file` is a script. Only 64 KiB are read, since an installer may have an archive appended.
std::string read_script_prefix(const fs::path& file) {
    std::error_code error;
    if (!fs::is_regular_file(file, error)) return "";
    std::string text(std::size_t{1} << 16, '\0');
    text.resize(std::ifstream(file).read(text.data(), std::ssize(text)).gcount());
    return text.starts_with("#!") || file.extension() == ".sh" ? text : "";
}

void add_referenced_programs(std::string text, const fs::path& directory, std::set<fs::path>& programs) {
    std::ranges::replace_if(
        text, [](char character) { return std::string_view("\"'`;&|()=!").find(character) != std::string_view::npos; },
        ' ');
    std::istringstream arguments(text);
    for (std::string argument; arguments >> argument;) {
        // As in "$(dirname "$0")/app", the directory may be known only to the shell.
        for (const fs::path& name : {fs::path(argument), directory / fs::path(argument).filename()}) {
            if (const auto program = try_find_program(name)) {
                programs.insert(*program);
                break;
            }
        }
    }
}

}  // namespace

std::set<fs::path> find_referenced_programs(const Command& command) {
    std::set<fs::path> programs;
    for (const std::string& argument : command) {
        const std::optional<fs::path> program = try_find_program(argument);
        if (program) programs.insert(*program);
        const fs::path file = program.value_or(argument);
        add_referenced_programs(argument + ' ' + read_script_prefix(file), "." / file.parent_path(), programs);
    }
    return programs;
}

std::set<fs::path> find_mpi4py_modules(const std::set<fs::path>& programs) {
    // Importing the module would start MPI.
    constexpr const char* query_script = "import importlib.util as u; print(u.find_spec('mpi4py.MPI').origin, end='')";
    constexpr std::string_view stem = "python";
    std::set<fs::path> modules;
    for (const fs::path& program : programs) {
        const std::string name = program.filename();
        if (!name.starts_with(stem) || name.find_first_not_of("0123456789.", stem.size()) != std::string::npos)
            continue;
        const ProcessResult result = run_process({program, "-c", query_script}, {}, {.timeout = Seconds(60)});
        std::error_code error;
        if (result.succeeded() && fs::exists(result.output, error)) modules.insert(result.output);
    }
    return modules;
}

}  // namespace mpisafe
