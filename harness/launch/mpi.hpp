// The MPI libraries that this build was made for.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "harness/launch/process.hpp"

namespace mpisafe {

// Decides which options a launcher is given.
enum class LauncherKind { open_mpi, hydra, slurm, other };

struct Mpi {
    std::string name;                   // "openmpi"
    std::string version;                // "Open MPI 4.1.4"
    std::string standard;               // "3.1"
    std::vector<std::string> features;  // "large-count", ...
    std::filesystem::path library;      // the shared library that provides MPI_Init
    std::filesystem::path compiler;
    std::filesystem::path launcher;
    LauncherKind launcher_kind = LauncherKind::other;
    std::filesystem::path directory;  // contains everything built for this MPI

    // From `mpisafe add`, or from LaunchOverrides.
    Command launcher_arguments{};
    Variables environment{};  // for the launcher and every rank
    std::vector<std::string> hosts{};
    bool has_benchmarks = true;
    bool has_launcher_override = false;  // from LaunchOverrides

    // The path of `file` in `directory`, such as "mpisafe-bench". Throws UserError if it has not been built.
    std::filesystem::path get_built_file(const std::string& file) const;
};

// --hosts and --launcher. A non-empty member overrides every library's setting.
struct LaunchOverrides {
    std::vector<std::string> hosts;  // "node1", or "node1:4" with slots
    Command launcher;                // a program that takes "-n N", and its options
};

// Call before any library is looked up. Throws UserError for an invalid host name.
void apply_launch_overrides(const LaunchOverrides& overrides);

// Read from the manifests in lib/mpisafe/*/, in the order configured. Throws UserError if there is none.
const std::vector<Mpi>& get_known_mpis();

// Throws UserError for an unknown name, and for an MPI that has been removed since the build.
const Mpi& find_mpi(const std::string& name);

// The named MPIs, each once; all of them if none is named. Throws as find_mpi() does.
std::vector<Mpi> select_mpis(const std::vector<std::string>& names);

// The subset of select_mpis(names) whose benchmarks are built.
std::vector<std::string> select_mpis_with_benchmarks(const std::vector<std::string>& names);

// "openmpi, mpich", for messages.
std::string format_known_mpi_names();

}  // namespace mpisafe
