#include <fmt/core.h>

#include "harness/commands/program_flags.hpp"
#include "harness/run/run_summary.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace {

struct SummaryOptions {
    std::filesystem::path directory;
    RunReports reports;
};

int summarize_logs(const SummaryOptions& options) {
    if (!std::filesystem::is_directory(options.directory)) {
        throw UserError(
            fmt::format("'{}' is not a directory; name the job's --findings-dir", options.directory.string()));
    }
    options.reports.prepare();
    return options.reports.publish({read_layer_log(options.directory)});
}

}  // namespace

void register_summary(CommandRegistry& registry) {
    auto& options = registry.create_options<SummaryOptions>();
    CLI::App& command =
        registry.add("summary", "Summarize the findings that jobs under `exec` have logged",
                     "srun mpisafe exec --findings-dir logs ./halo; mpisafe summary logs --junit mpisafe.xml",
                     [&] { return summarize_logs(options); });
    command.add_option("DIR", options.directory, "The jobs' --findings-dir")->required()->type_name("");
    add_report_options(command, options.reports);
}

}  // namespace mpisafe
