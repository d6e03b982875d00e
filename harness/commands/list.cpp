#include "harness/commands/list.hpp"

#include <fmt/format.h>

#include <array>

#include "harness/commands/command_registry.hpp"
#include "harness/launch/mpi.hpp"

namespace mpisafe {

int print_mpi_list() {
    std::vector<std::array<std::string, 5>> rows{{"NAME", "VERSION", "STANDARD", "LAUNCHER", "FEATURES"}};
    for (const Mpi& mpi : get_known_mpis()) {
        const std::string launcher =
            mpi.launcher.string() + (std::filesystem::exists(mpi.launcher) ? "" : " (missing)");
        rows.push_back({mpi.name, mpi.version, mpi.standard, launcher, fmt::to_string(fmt::join(mpi.features, ", "))});
    }
    std::array<std::size_t, 4> widths{};
    for (const auto& row : rows) {
        for (std::size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
    }
    for (const auto& row : rows) {
        for (std::size_t i = 0; i < widths.size(); ++i) fmt::print("{:{}}  ", row[i], widths[i]);
        fmt::print("{}\n", row.back());
    }
    return 0;
}

void register_list(CommandRegistry& registry) {
    registry.add("list", "List the MPI libraries of this build", "mpisafe list", print_mpi_list);
}

}  // namespace mpisafe
