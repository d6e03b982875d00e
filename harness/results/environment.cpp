#include "harness/results/environment.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <nlohmann/json.hpp>

#include "harness/build_info.hpp"
#include "harness/launch/job.hpp"

namespace mpisafe {
namespace {

std::string format_current_utc_time() {
    const std::time_t now = std::time(nullptr);
    std::tm parts{};
    std::array<char, 32> text{};
    std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts));
    return text.data();
}

// The value on the first line of a file such as /proc/cpuinfo that starts with `key`.
std::string read_keyed_value(const char* file, std::string_view key) {
    std::ifstream lines(file);
    for (std::string line; std::getline(lines, line);) {
        if (!line.starts_with(key)) continue;
        const std::size_t start = line.find_first_not_of(" \t:=\"", key.size());
        if (start != std::string::npos) return line.substr(start, line.find_last_not_of('"') + 1 - start);
    }
    return "unknown";
}

// Result files get published, so variables that look like secrets are omitted.
Variables get_transport_settings() {
    constexpr std::array prefixes{"OMPI_MCA_", "PRTE_MCA_", "PMIX_MCA_", "MPIR_CVAR_", "MPICH_",
                                  "HYDRA_",    "I_MPI_",    "MV2_",      "MVP_",       "UCX_",
                                  "FI_",       "PSM2_",     "MPISAFE_",  "LD_PRELOAD"};
    constexpr std::array secrets{"KEY", "TOKEN", "SECRET", "PASSWORD", "precondition_transports"};
    Variables variables = get_environment();
    std::erase_if(variables, [&](const auto& entry) {
        const std::string& name = entry.first;
        return std::ranges::none_of(prefixes, [&](const char* prefix) { return name.starts_with(prefix); }) ||
               std::ranges::any_of(secrets,
                                   [&](const char* argument) { return name.find(argument) != std::string::npos; });
    });
    return variables;
}

Json describe_mpi(const Mpi& mpi) {
    const auto format_launch_command = [&](LaunchProfile profile, Transport transport) {
        return format_command_line(mpi, {.command = {"PROGRAM"}, .profile = profile, .transport = transport});
    };
    return {{"name", mpi.name},
            {"version", mpi.version},
            {"standard", mpi.standard},
            {"features", mpi.features},
            {"library", mpi.library.string()},
            {"compiler", mpi.compiler.string()},
            {"launcher", mpi.launcher.string()},
            {"launch",
             {{"testing", format_launch_command(LaunchProfile::testing, Transport::native)},
              {"timing", format_launch_command(LaunchProfile::timing, Transport::native)},
              {"timing_tcp", format_launch_command(LaunchProfile::timing, Transport::tcp)}}}};
}

}  // namespace

Json describe_environment(const std::vector<Mpi>& mpis) {
    utsname system{};
    uname(&system);
    Json libraries = Json::array();
    for (const Mpi& mpi : mpis) libraries.push_back(describe_mpi(mpi));
    return {{"date", format_current_utc_time()},
            {"version", build_info::version},
            {"commit", build_info::commit},
            {"compiler", build_info::compiler},
            {"build_type", build_info::build_type},
            {"host", system.nodename},
            {"os", read_keyed_value("/etc/os-release", "PRETTY_NAME")},
            {"kernel", system.release},
            {"architecture", system.machine},
            {"cpu", read_keyed_value("/proc/cpuinfo", "model name")},
            {"cores", get_available_core_count()},
            {"memory_bytes", sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)},
            {"settings", get_transport_settings()},
            {"mpis", libraries}};
}

}  // namespace mpisafe
