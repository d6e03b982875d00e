// Reports a process that exits with status 0 without calling MPI_Finalize.
#include <cstdlib>

#include "safety/layer/leaks/leak_counter.hpp"

namespace mpisafe::leaks {
namespace {

// Registered when the layer is loaded, so that it runs after every destructor, any of which may call MPI_Finalize.
[[gnu::constructor]] void check_finalize_at_exit() {
    const auto at_exit = [](int status, void* /*unused*/) {
        if (!active || !is_leak_check_enabled() || status != 0 || getpid() != process->id || reporter->has_aborted())
            return;
        reporter->report({Check::leak, fmt::format("rank {} exits without calling MPI_Finalize", process->rank),
                          process->started_at});
    };
    on_exit(at_exit, nullptr);
}

}  // namespace
}  // namespace mpisafe::leaks
