#include "harness/commands/program_flags.hpp"
#include "harness/launch/program.hpp"
#include "harness/results/result_files.hpp"
#include "harness/run/layer_settings.hpp"
#include "harness/run/run_summary.hpp"
#include "harness/support/files.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace fs = std::filesystem;
namespace {

struct RunOptions {
    ProgramOptions program;
    int ranks = 0;
    RunReports reports;
};

// A new directory, so that no previous job's findings are counted. Other hosts cannot see this host's /tmp.
TemporaryDirectory create_log_directory(const Mpi& mpi, const Settings& settings) {
    if (settings.findings_dir.empty()) return may_span_hosts(mpi) ? TemporaryDirectory(".") : TemporaryDirectory();
    prepare_output_directory(settings.findings_dir);
    return TemporaryDirectory(settings.findings_dir);
}

// The launcher inherits the variables too, and passes them to processes from MPI_Comm_spawn.
Variables export_rank_settings(const fs::path& log_directory, const MemoryFile& fallback_log) {
    setenv(Settings::fallback_log_variable, fallback_log.path().c_str(), 1);
    for (const char* name : {"MPISAFE_FINDINGS_DIR", Settings::run_directory_variable})
        setenv(name, log_directory.c_str(), 1);
    return get_layer_setting_variables();
}

int run_program(const RunOptions& options) {
    const Settings settings = prepare_layer_settings();
    Command command = options.program.command;
    command.front() = find_program(command.front());
    const Mpi& mpi = find_mpi(choose_mpi(command, options.program.mpi).name);
    options.reports.prepare();
    const TemporaryDirectory logs = create_log_directory(mpi, settings);
    const MemoryFile fallback_log(logs.path().filename());

    const Job job{
        .command = command,
        .ranks = options.ranks,
        .mode = Mode::safe,
        .profile = LaunchProfile::user_program,
        .variables = export_rank_settings(logs.path(), fallback_log),
        .process_options = {.streams = Streams::inherited,
                            .temporary_directories = settings.findings_dir.empty() ? Command{logs.path()} : Command{}}};
    const auto report_results = [&](int program_status) {
        const LayerLog log = read_layer_log(logs.path(), read_file(fallback_log.path()));
        const int status = options.reports.publish({log, {{mpi, job, program_status}}});
        if (!settings.findings_dir.empty()) {
            for (const fs::path& file : list_layer_log_files(logs.path()))
                fs::rename(file, settings.findings_dir / file.filename());  // unlike a copy, works on a full disk
        }
        return status;
    };
    try {
        return report_results(launch(mpi, job).status);
    } catch (const Interrupted& interrupted) {
        report_results(128 + interrupted.signal);  // a finding before a hang is often its cause
        throw;
    }
}

}  // namespace

void register_run(CommandRegistry& registry) {
    auto& options = registry.create_options<RunOptions>();
    CLI::App& command =
        registry.add("run", "Launch a program under the layer, and summarize the findings",
                     "mpisafe run -n 4 -- ./halo input.dat\n"
                     "  mpisafe run -n 2 --strict --report findings.json -- python3 app.py\n"
                     "  mpisafe run -n 4 --warn-only --suppressions known.toml --junit mpisafe.xml -- ./job.sh",
                     [&] {
                         require_program(options.program);
                         if (options.ranks < 1) throw UserError("-n must be at least 1");
                         return run_program(options);
                     });
    command.add_option("-n,--ranks", options.ranks, "Number of ranks")->required()->type_name("N");
    add_report_options(command, options.reports);
    add_program_options(registry, command, options.program);
}

}  // namespace mpisafe
