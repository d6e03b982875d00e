#include "harness/launch/job.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>

#include "harness/support/files.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace {

void append(Command& command, const Command& arguments) {
    command.insert(command.end(), arguments.begin(), arguments.end());
}

void append_assignments(Command& command, const Variables& variables) {
    if (!variables.empty()) command.emplace_back("env");
    for (const auto& [name, value] : variables) command.push_back(fmt::format("{}={}", name, value));
}

bool has_fast_network() {
    std::error_code error;
    return std::ranges::any_of(std::array{"/sys/class/infiniband", "/sys/class/cxi"}, [&](const char* devices) {
        return !std::filesystem::is_empty(devices, error) && !error;
    });
}

// A variable that the user has set is not overridden.
Variables get_default_variables(const Mpi& mpi, const Job& job) {
    Variables variables;
    const bool open_mpi = mpi.launcher_kind == LauncherKind::open_mpi;
    const bool is_single_host_without_rdma = !has_fast_network() && !may_span_hosts(mpi);
    if (open_mpi && geteuid() == 0) {
        variables = {{"OMPI_ALLOW_RUN_AS_ROOT", "1"}, {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"}};
    }
    if (is_single_host_without_rdma && job.profile == LaunchProfile::testing && job.transport == Transport::native) {
        // These libraries would spend most of each launch opening a network that no rank uses.
        if (mpi.version.starts_with("Open MPI 5")) variables["OMPI_MCA_btl"] = "^ofi,uct";
        if (mpi.version.starts_with("Intel MPI")) variables["I_MPI_FABRICS"] = "shm";
    }
    if (open_mpi && job.profile != LaunchProfile::user_program) {
        variables["OMPI_MCA_odls_base_sigkill_timeout"] = "0";
        // Without RDMA hardware Open MPI selects ob1 anyway, after probing for most of its startup time.
        if (is_single_host_without_rdma) variables["OMPI_MCA_pml"] = "ob1";
    }
    if (mpi.launcher_kind == LauncherKind::slurm) {
        // With Slurm's default, each rank is a singleton. Cray's library uses the site's plugin.
        if (mpi.version.find("CRAY") == std::string::npos)
            variables["SLURM_MPI_TYPE"] = mpi.version.starts_with("Open MPI") ? "pmix" : "pmi2";
        // As other launchers do; otherwise the remaining ranks would block forever.
        if (!job.fault_tolerant) variables["SLURM_KILL_BAD_EXIT"] = "1";
    }
    // Otherwise MPI_Finalize can block forever on a failed rank.
    if (job.fault_tolerant) variables["OMPI_MCA_async_mpi_finalize"] = "1";
    std::erase_if(variables, [](const auto& entry) { return std::getenv(entry.first.c_str()) != nullptr; });
    return variables;
}

Variables get_launcher_variables(const Mpi& mpi, const Job& job) {
    Variables variables = mpi.environment;
    variables.merge(get_default_variables(mpi, job));
    return variables;
}

// Slurm lists an allocation's processors by node, as in "72(x2),36".
bool exceeds_allocation(int ranks) {
    std::istringstream nodes(get_environment_variable("SLURM_JOB_CPUS_PER_NODE"));
    long cpu_count = 0;
    for (std::string entry; std::getline(nodes, entry, ',');) {
        const std::size_t repeat_index = entry.find('x');
        cpu_count +=
            std::atol(entry.c_str()) * (repeat_index == std::string::npos ? 1 : std::atol(&entry[repeat_index + 1]));
    }
    return cpu_count != 0 && ranks > cpu_count;
}

// Not --gpu-bind, --mem-bind or --report-bindings. srun refuses --hint together with --cpu-bind.
bool is_cpu_binding_option(std::string_view argument) {
    constexpr std::array<std::string_view, 8> names{"bind-to", "bind-to-core", "bind-to-socket", "bind-to-none",
                                                    "binding", "cpu-bind",     "cpu_bind",       "hint"};
    if (!argument.starts_with('-')) return false;
    argument.remove_prefix(argument.starts_with("--") ? 2 : 1);
    return std::ranges::count(names, argument.substr(0, argument.find('='))) > 0;
}

Command get_launcher_options(const Mpi& mpi, const Job& job) {
    const bool is_oversubscribed = job.ranks > get_available_core_count() && !may_span_hosts(mpi);
    const bool binds_ranks = job.profile == LaunchProfile::timing && !is_oversubscribed;
    const bool has_user_binding = std::ranges::any_of(mpi.launcher_arguments, is_cpu_binding_option);
    Command options;
    if (mpi.launcher_kind == LauncherKind::open_mpi) {
        options.emplace_back("--oversubscribe");
        if (job.fault_tolerant) append(options, {"--with-ft", "ulfm"});
        // The other hosts' core counts are unknown, and Open MPI refuses to bind more ranks than cores.
        const char* const core_binding = may_span_hosts(mpi) ? "core:overload-allowed" : "core";
        if (job.profile != LaunchProfile::user_program && !has_user_binding)
            append(options, {"--bind-to", binds_ranks ? core_binding : "none"});
    } else if (mpi.launcher_kind == LauncherKind::hydra && binds_ranks && !has_user_binding) {
        options = {"-bind-to", "core"};
    } else if (mpi.launcher_kind == LauncherKind::slurm) {
        options = {"--quit-on-interrupt"};
        // Only where needed, as it changes how Slurm spreads the ranks over the nodes.
        if (exceeds_allocation(job.ranks)) options.emplace_back("--overcommit");
        if (job.profile != LaunchProfile::user_program && !has_user_binding)
            options.emplace_back(binds_ranks ? "--cpu-bind=cores" : "--cpu-bind=none");
    }
    if (!mpi.hosts.empty()) {
        append(options, {mpi.launcher_kind == LauncherKind::open_mpi ? "--host" : "-hosts",
                         fmt::to_string(fmt::join(mpi.hosts, ","))});
    }
    append(options, mpi.launcher_arguments);
    return options;
}

Variables get_tcp_variables(const Mpi& mpi) {
    const bool open_mpi = mpi.version.starts_with("Open MPI");
    // MPICH and its relatives reach the network through UCX or libfabric, as they were built.
    Variables variables = open_mpi
                              ? Variables{{"OMPI_MCA_pml", "ob1"}, {"OMPI_MCA_btl", "self,tcp"}}
                              : Variables{{"MPIR_CVAR_NOLOCAL", "1"}, {"UCX_TLS", "self,tcp"}, {"FI_PROVIDER", "tcp"}};
    if (!may_span_hosts(mpi)) {
        variables.merge(open_mpi ? Variables{{"OMPI_MCA_btl_tcp_if_include", "lo"}}
                                 : Variables{{"UCX_NET_DEVICES", "lo"}, {"FI_TCP_IFACE", "lo"}});
    }
    variables["MPISAFE_SHARED_MEMORY"] = "0";
    return variables;
}

// Rank variables are passed through `env`, which works with every launcher and does not preload the layer into it.
Command build_launcher_command(const Mpi& mpi, const Job& job) {
    Command command{mpi.launcher};
    append(command, get_launcher_options(mpi, job));
    if (!job.launcher_override.empty()) command = job.launcher_override;
    command.insert(command.begin(), job.launcher_wrapper.begin(), job.launcher_wrapper.end());
    append(command, {"-n", std::to_string(job.ranks)});
    append_assignments(command, get_rank_variables(mpi, job));
    // A launcher parses ":" as an MPMD separator, and `env` parses an argument with "=" as an assignment.
    const auto needs_shell = [](const std::string& argument) { return argument.empty() || argument == ":"; };
    if (std::ranges::any_of(job.command, needs_shell) || job.command.at(0).find('=') != std::string::npos) {
        append(command, {"/bin/sh", "-c", "exec " + quote_for_shell(job.command)});
    } else {
        append(command, job.command);
    }
    return command;
}

std::string get_rank_variable(const Mpi& mpi, const char* variable) {
    return mpi.environment.contains(variable) ? mpi.environment.at(variable) : get_environment_variable(variable);
}

std::string prepend_entry(const std::string& entry, const std::string& list) {
    return list.empty() ? entry : entry + ':' + list;
}

}  // namespace

ProcessResult launch(const Mpi& mpi, const Job& job) {
    Variables variables = get_launcher_variables(mpi, job);
    // Concurrent Open MPI launchers share one session directory, and an exiting one can remove it while another starts.
    const TemporaryDirectory session_directory;
    const char* const session_variable = "OMPI_MCA_orte_tmpdir_base";
    if (mpi.launcher_kind == LauncherKind::open_mpi && !may_span_hosts(mpi) &&
        std::getenv(session_variable) == nullptr) {
        variables[session_variable] = session_directory.path();
    }
    ProcessOptions process_options = job.process_options;
    process_options.temporary_directories.push_back(session_directory.path());
    return run_process(build_launcher_command(mpi, job), variables, process_options);
}

std::string format_command_line(const Mpi& mpi, const Job& job) {
    Command command;
    append_assignments(command, get_launcher_variables(mpi, job));
    append(command, build_launcher_command(mpi, job));
    return quote_for_shell(command);
}

Variables get_rank_variables(const Mpi& mpi, const Job& job) {
    Variables variables = job.variables;
    if (job.transport == Transport::tcp) variables.merge(get_tcp_variables(mpi));
    if (job.mode == Mode::safe) variables.merge(get_layer_variables(mpi, job.profile));
    variables.insert(mpi.environment.begin(), mpi.environment.end());
    return variables;
}

Variables get_layer_variables(const Mpi& mpi, LaunchProfile profile) {
    Variables variables;
    std::vector<std::filesystem::path> libraries{mpi.get_built_file("libmpisafe.so")};
    if (profile == LaunchProfile::user_program) {
        // The variable covers a program with its own __asan_default_options, and the library a script that replaces the
        // variable. See asan_options.c.
        variables["ASAN_OPTIONS"] = prepend_entry("verify_asan_link_order=0", get_rank_variable(mpi, "ASAN_OPTIONS"));
        libraries.insert(libraries.begin(), get_support_directory() / "libmpisafe-asan-options.so");
    }
    std::string preload = get_rank_variable(mpi, "LD_PRELOAD");  // the user's entries stay first
    std::string search_path = get_rank_variable(mpi, "LD_LIBRARY_PATH");
    for (const std::filesystem::path& library : libraries) {
        if (library.string().find_first_of(":;") != std::string::npos) {
            throw UserError(
                fmt::format("the layer cannot be loaded from '{}', whose path holds ':' or ';'", library.string()));
        }
        // LD_PRELOAD is split at spaces; LD_LIBRARY_PATH is not.
        const bool has_space = library.string().find(' ') != std::string::npos;
        if (has_space) variables["LD_LIBRARY_PATH"] = search_path = prepend_entry(library.parent_path(), search_path);
        preload += (preload.empty() ? "" : ":") + (has_space ? library.filename() : library).string();
    }
    variables["LD_PRELOAD"] = preload;
    return variables;
}

int get_available_core_count() {
    static const int count = [] {
        cpu_set_t allowed;
        if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
        std::set<std::string> cores;
        for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
            if (!CPU_ISSET(cpu, &allowed)) continue;
            std::string siblings = std::to_string(cpu);
            std::ifstream(fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu)) >> siblings;
            cores.insert(siblings);
        }
        return static_cast<int>(cores.size());
    }();
    return count;
}

bool may_span_hosts(const Mpi& mpi) {
    return is_inside_allocation() || !mpi.hosts.empty() || mpi.has_launcher_override ||
           mpi.launcher_kind == LauncherKind::slurm;
}

bool is_inside_allocation() {
    return std::ranges::any_of(std::array{"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "PE_HOSTFILE", "HYDRA_HOST_FILE"},
                               [](const char* variable) { return std::getenv(variable) != nullptr; });
}

}  // namespace mpisafe
