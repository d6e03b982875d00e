#include "harness/launch/mpi.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "harness/launch/program.hpp"
#include "harness/support/files.hpp"
#include "harness/support/json.hpp"
#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace fs = std::filesystem;
namespace {

LauncherKind get_launcher_kind(const fs::path& launcher, const std::string& name = "") {
    if (launcher.filename() == "srun") return LauncherKind::slurm;
    if (name == "open-mpi") return LauncherKind::open_mpi;
    return name == "hydra" ? LauncherKind::hydra : LauncherKind::other;
}

std::vector<Mpi> read_manifests() {
    std::multimap<int, Mpi> by_order;
    std::error_code missing;
    for (const fs::directory_entry& entry : fs::directory_iterator(get_support_directory(), missing)) {
        const fs::path file = entry.path() / "mpi.json";
        if (!fs::exists(file, missing)) continue;
        try {
            const Json manifest = Json::parse(read_file(file));
            const auto get_string = [&](const char* key) { return manifest.at(key).get<std::string>(); };
            const Json added = manifest.value("added", Json::object());
            by_order.emplace(
                manifest.at("order").get<int>(),
                Mpi{.name = get_string("name"),
                    .version = get_string("version"),
                    .standard = get_string("standard"),
                    .features = manifest.at("features").get<std::vector<std::string>>(),
                    .library = get_string("library"),
                    .compiler = get_string("compiler"),
                    .launcher = get_string("launcher"),
                    .launcher_kind = get_launcher_kind(get_string("launcher"), get_string("launcher_kind")),
                    .directory = entry.path(),
                    .launcher_arguments = added.value("launcher_arguments", Command{}),
                    .environment = added.value("environment", Variables{}),
                    .hosts = added.value("hosts", Command{}),
                    .has_benchmarks = added.value("bench", true)});
        } catch (const Json::exception&) {
            throw UserError(fmt::format("'{}' is malformed; run cmake again to rewrite it", file.string()));
        }
    }
    if (by_order.empty()) {
        throw UserError(fmt::format("no MPI library is registered in '{}'; install one and run cmake again",
                                    get_support_directory().string()));
    }
    std::vector<Mpi> mpis;
    mpis.reserve(by_order.size());
    for (auto& [order, mpi] : by_order) mpis.push_back(std::move(mpi));
    return mpis;
}

std::vector<Mpi>& get_registry() {
    static std::vector<Mpi> mpis = read_manifests();
    return mpis;
}

}  // namespace

fs::path Mpi::get_built_file(const std::string& file) const {
    fs::path path = directory / file;
    if (!fs::exists(path)) throw UserError(fmt::format("'{}' has not been built; run the build again", path.string()));
    return path;
}

void apply_launch_overrides(const LaunchOverrides& overrides) {
    if (overrides.hosts.empty() && overrides.launcher.empty()) return;
    for (const std::string& host : overrides.hosts) {
        if (!is_valid_name(host, ".-_:") || host.starts_with('-') || host.starts_with(':')) {
            throw UserError(fmt::format("'{}' is not a valid host name; write --hosts node1,node2:4", host));
        }
    }
    for (Mpi& mpi : get_registry()) {
        if (!overrides.hosts.empty()) mpi.hosts = overrides.hosts;
        if (overrides.launcher.empty()) continue;
        const fs::path launcher = fs::absolute(find_program(overrides.launcher.front()));
        std::error_code error;
        if (!fs::equivalent(launcher, mpi.launcher, error)) mpi.launcher_kind = get_launcher_kind(launcher);
        mpi.launcher = launcher;
        mpi.has_launcher_override = true;
        mpi.launcher_arguments.assign(overrides.launcher.begin() + 1, overrides.launcher.end());
    }
}

const std::vector<Mpi>& get_known_mpis() { return get_registry(); }

const Mpi& find_mpi(const std::string& name) {
    const auto mpi = std::ranges::find(get_known_mpis(), name, &Mpi::name);
    if (mpi == get_known_mpis().end()) {
        throw UserError(fmt::format("unknown MPI '{}'; this build has {}", name, format_known_mpi_names()));
    }
    if (!fs::exists(mpi->launcher)) {
        throw UserError(fmt::format("the launcher of {}, '{}', is missing; install it or run cmake again", name,
                                    mpi->launcher.string()));
    }
    if (!mpi->hosts.empty() && mpi->launcher_kind != LauncherKind::open_mpi &&
        mpi->launcher_kind != LauncherKind::hydra) {
        throw UserError(fmt::format("it is not known how '{}' takes the hosts of {}; give them among its own options",
                                    mpi->launcher.string(), name));
    }
    return *mpi;
}

std::vector<Mpi> select_mpis(const std::vector<std::string>& names) {
    std::vector<Mpi> selected;
    const auto select = [&](const std::string& name) {
        if (std::ranges::find(selected, name, &Mpi::name) == selected.end()) selected.push_back(find_mpi(name));
    };
    std::ranges::for_each(names, select);
    if (names.empty()) std::ranges::for_each(get_known_mpis(), select, &Mpi::name);
    return selected;
}

std::vector<std::string> select_mpis_with_benchmarks(const std::vector<std::string>& names) {
    std::vector<std::string> selected_names;
    for (const Mpi& mpi : select_mpis(names)) {
        if (mpi.has_benchmarks) selected_names.push_back(mpi.name);
    }
    return selected_names;
}

std::string format_known_mpi_names() {
    std::string names;
    for (const Mpi& mpi : get_known_mpis()) names += (names.empty() ? "" : ", ") + mpi.name;
    return names;
}

}  // namespace mpisafe
