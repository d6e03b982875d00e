#include "harness/commands/report.hpp"

#include <fmt/core.h>

#include "harness/commands/command_registry.hpp"
#include "harness/launch/program.hpp"
#include "harness/support/files.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace fs = std::filesystem;
namespace {

// Removes the working directory from sys.path, where a user's own plots.py would shadow the package.
Command make_python_command(const fs::path& python, const std::string& statement) {
    return {python, "-B", "-c", "import sys; sys.path[:] = [sys.argv.pop(1), *filter(None, sys.path)]; " + statement,
            get_support_directory() / "python"};
}

fs::path find_python() {
    const std::string requested_python = get_environment_variable("MPISAFE_PYTHON");
    std::vector<fs::path> candidates{requested_python};
    if (requested_python.empty()) {
        candidates = find_all_on_path("python3");
        candidates.emplace_back("/usr/bin/python3");
    }
    for (const fs::path& python : candidates) {
        if (run_process(make_python_command(python, "import jinja2, jsonschema, matplotlib"), {}, {}).succeeded())
            return python;
    }
    throw UserError(fmt::format(
        "the report needs Python with matplotlib, jinja2 and jsonschema, and {}; install them, then run `mpisafe "
        "report`",
        requested_python.empty() ? "no python3 on PATH has them all"
                                 : fmt::format("MPISAFE_PYTHON, '{}', is not one", requested_python)));
}

}  // namespace

int write_report_page(const ReportOptions& options) {
    Command command = make_python_command(
        find_python(), "import runpy; runpy.run_module('plots', run_name='__main__', alter_sys=True)");
    if (!options.output_directory.empty()) command.push_back("--out=" + options.output_directory.string());
    command.emplace_back("--");
    command.insert(command.end(), options.directories.begin(), options.directories.end());
    return run_process(command, {}, {.streams = Streams::inherited}).succeeded() ? 0 : user_error_status;
}

void register_report(CommandRegistry& registry) {
    auto& options = registry.create_options<ReportOptions>();
    CLI::App& command = registry.add("report", "Make report.html and figures/ from results",
                                     "mpisafe report out\n  mpisafe report laptop cluster --out both",
                                     [&] { return write_report_page(options); });
    command.add_option("DIR", options.directories, "Directories of results")->required()->type_name("");
    command.add_option("--out", options.output_directory, "Where to write (default: the first DIR)")->type_name("DIR");
}

}  // namespace mpisafe
