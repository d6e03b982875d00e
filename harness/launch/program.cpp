#include "harness/launch/program.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <optional>
#include <sstream>

#include "harness/launch/process.hpp"
#include "harness/launch/script_inspection.hpp"
#include "harness/support/files.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace fs = std::filesystem;
namespace {

bool is_executable(const fs::path& file) {
    std::error_code error;
    return fs::is_regular_file(file, error) && access(file.c_str(), X_OK) == 0;
}

// Avoids run_process(), whose supervisor would add milliseconds to the start of every rank under `exec`.
std::string run_dynamic_loader(const Command& command) {
    Command variables;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        if (!std::string_view(*entry).starts_with("LD_PRELOAD=")) variables.emplace_back(*entry);
    }
    const MemoryFile output("libraries");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child = 0;
    if (posix_spawn(&child, command.front().c_str(), &actions, nullptr, to_argv(command).data(),
                    to_argv(variables).data()) == 0) {
        waitpid(child, nullptr, 0);
    }
    posix_spawn_file_actions_destroy(&actions);
    return read_file(output.path());
}

// `ld.so --list` resolves the libraries without running the program. A script or static program has none.
std::vector<fs::path> list_shared_libraries(const fs::path& program) {
    Dl_info loader{};
    if (dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &loader) == 0) return {};
    std::istringstream lines(run_dynamic_loader({loader.dli_fname, "--list", fs::canonical(program)}));
    std::vector<fs::path> libraries;
    for (std::string line; std::getline(lines, line);) {  // "\tlibm.so.6 => /lib/libm.so.6 (0x7f...)"
        const std::size_t arrow = line.find(" => ");
        const std::size_t start = arrow == std::string::npos ? 1 : arrow + 4;
        const std::size_t end = line.rfind(" (0x");
        if (end != std::string::npos && end > start) libraries.emplace_back(line.substr(start, end - start));
    }
    return libraries;
}

// Equal sonames imply one ABI, so a layer works with any library that has the soname it was built for.
bool is_abi_compatible(const Mpi& mpi, const fs::path& library) { return mpi.library.filename() == library.filename(); }

std::optional<fs::path> find_linked_mpi_library(const fs::path& program) {
    constexpr std::array standard_names{"libmpi.so", "libmpich.so", "libmpi_abi.so"};
    for (const fs::path& library : list_shared_libraries(program)) {
        const std::string file = library.filename();
        if (std::ranges::any_of(get_known_mpis(), [&](const Mpi& mpi) { return is_abi_compatible(mpi, library); }) ||
            std::ranges::any_of(standard_names, [&](const char* name) { return file.starts_with(name); })) {
            return library;
        }
    }
    return std::nullopt;
}

const Mpi* find_mpi_for_library(const fs::path& library) {
    const Mpi* best = nullptr;
    for (const Mpi& mpi : get_known_mpis()) {
        std::error_code error;
        if (fs::equivalent(mpi.library, library, error)) return &mpi;
        if (best == nullptr && is_abi_compatible(mpi, library)) best = &mpi;
    }
    return best;
}

// The kind of launcher that started this process; `other` if there is none.
LauncherKind detect_parent_launcher() {
    if (!get_environment_variable("OMPI_COMM_WORLD_SIZE").empty()) return LauncherKind::open_mpi;
    return get_environment_variable("MPI_LOCALNRANKS").empty() ? LauncherKind::other : LauncherKind::hydra;
}

std::set<const Mpi*> find_linked_mpis(const std::set<fs::path>& files) {
    std::set<const Mpi*> mpis;
    for (const fs::path& file : files) {
        if (const std::optional<fs::path> library = find_linked_mpi_library(file))
            mpis.insert(find_mpi_for_library(*library));
    }
    return mpis;
}

const Mpi& infer_mpi(const Command& command) {
    const std::vector<Mpi>& mpis = get_known_mpis();
    const LauncherKind launcher = detect_parent_launcher();
    if (launcher != LauncherKind::other && std::ranges::count(mpis, launcher, &Mpi::launcher_kind) == 1) {
        return *std::ranges::find(mpis, launcher, &Mpi::launcher_kind);
    }
    if (mpis.size() == 1) return mpis.front();
    // If the script runs a program of another MPI after all, the layer reports that in MPI_Init.
    const std::set<fs::path> programs = find_referenced_programs(command);
    std::set<const Mpi*> named = find_linked_mpis(programs);
    if (named.empty()) named = find_linked_mpis(find_mpi4py_modules(programs));
    if (named.size() == 1 && *named.begin() != nullptr) return **named.begin();
    throw UserError(fmt::format("cannot tell which MPI '{}' uses, as it links none; choose with --mpi from {}",
                                command.front(), format_known_mpi_names()));
}

}  // namespace

std::vector<fs::path> find_all_on_path(const std::string& name) {
    std::vector<fs::path> found;
    std::istringstream directories(get_environment_variable("PATH"));
    for (std::string directory; std::getline(directories, directory, ':');) {
        const fs::path file = fs::path(directory.empty() ? "." : directory) / name;
        if (is_executable(file)) found.push_back(file);
    }
    return found;
}

std::optional<fs::path> try_find_program(const std::string& name) {
    fs::path file = name;
    if (!file.has_parent_path()) {
        const std::vector<fs::path> found = find_all_on_path(name);
        file = found.empty() ? "." / file : found.front();
    }
    return is_executable(file) ? std::optional(file) : std::nullopt;
}

fs::path find_program(const std::string& name) {
    if (const std::optional<fs::path> file = try_find_program(name)) return *file;
    std::error_code error;
    throw UserError(fmt::format("the program '{}' {}", name,
                                fs::exists(name, error) ? "is not an executable file" : "was not found"));
}

const Mpi& choose_mpi(const Command& command, const std::string& requested) {
    const fs::path program = find_program(command.front());
    const Mpi* named = requested.empty() ? nullptr : &find_mpi(requested);
    const std::optional<fs::path> library = find_linked_mpi_library(program);
    if (!library) return named != nullptr ? *named : infer_mpi(command);
    if (named != nullptr && is_abi_compatible(*named, *library)) return *named;

    const Mpi* linked = find_mpi_for_library(*library);
    if (linked == nullptr) {
        throw UserError(fmt::format("'{}' uses {}, for which this build has no layer; it has {}", program.string(),
                                    library->string(), format_known_mpi_names()));
    }
    if (named != nullptr) {
        throw UserError(fmt::format("'{}' was built with {}, not {}", program.string(), linked->name, named->name));
    }
    const LauncherKind launcher = detect_parent_launcher();
    if (launcher != LauncherKind::other && linked->launcher_kind != LauncherKind::other &&
        launcher != linked->launcher_kind) {
        throw UserError(
            fmt::format("'{}' was built with {} but started by another MPI's launcher, which would make each rank a "
                        "singleton; use {}",
                        program.string(), linked->name, linked->launcher.string()));
    }
    return *linked;
}

}  // namespace mpisafe
