// Reports handles that were never freed. Ranks with the same leaks as rank 0 share its finding.
#include "safety/core/buffers/footprint.hpp"
#include "safety/core/support/hash.hpp"
#include "safety/layer/leaks/leak_counter.hpp"
#include "safety/layer/leaks/leaks.hpp"
#include "safety/layer/objects/group_table.hpp"
#include "safety/layer/objects/live_handles.hpp"
#include "safety/layer/runtime/backoff.hpp"

namespace mpisafe::leaks {
namespace {

// Calls `visit(sites, noun, missing_action)` for each kind of handle.
template <class Visit>
void for_each_kind(Visit visit) {
    visit(handles->types.sites(), "datatype", "freed");
    visit(handles->operations.sites(), "operation", "freed");
    visit(handles->communicators.sites(), "communicator", "freed");
    visit(group_table->sites(), "group", "freed");
    visit(handles->windows.sites(), "window", "freed");
    visit(handles->files.sites(), "file handle", "closed");
}

constinit bool has_same_leaks_as_rank_0 = false;
constinit int same_leak_rank_count = 0;

}  // namespace

void compare_handles() {
    if (process->fault_tolerant) return;
    std::uint64_t own_hash = 0;
    for_each_kind([&](const auto& sites, const char* /*noun*/, const char* /*missing_action*/) {
        // With address space randomization, only the page offset of an address is equal in all processes.
        for (const auto& [handle, site] : sites)
            own_hash += mix(hash_string(site.function), get_address(site.return_address) % 4096);
    });
    std::uint64_t rank_0_hash = own_hash;
    MPI_Request request = MPI_REQUEST_NULL;
    PMPI_Ibcast(&rank_0_hash, 1, MPI_UINT64_T, 0, process->world, &request);
    await_own_request(request);
    if (rank_0_hash == 0) return;
    has_same_leaks_as_rank_0 = process->rank != 0 && own_hash == rank_0_hash;
    const int contribution = has_same_leaks_as_rank_0 ? 1 : 0;
    PMPI_Ireduce(&contribution, &same_leak_rank_count, 1, MPI_INT, MPI_SUM, 0, process->world, &request);
    await_own_request(request);
}

void report_handles() {
    if (has_same_leaks_as_rank_0 || !is_leak_check_enabled()) return;
    const std::string remark =
        process->rank != 0 || same_leak_rank_count == 0
            ? ""
            : fmt::format(", as did {} more of the {} ranks", same_leak_rank_count, process->size);
    for_each_kind([&](const auto& sites, const char* noun, const char* missing_action) {
        LeakCounter leak_counter;
        for (const auto& [handle, site] : sites) leak_counter.add(site, 1, remark);
        leak_counter.report("made", noun, missing_action);
    });
}

}  // namespace mpisafe::leaks
