// Handlers of the collective calls that create communicators and windows. A declare function records which arguments
// must be equal on all ranks.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "safety/layer/comm_create/construction.hpp"
#include "safety/layer/entry/c/array_arguments.hpp"
#include "safety/layer/entry/lifecycle.hpp"
#include "safety/layer/rma/window.hpp"
#include "safety/layer/runtime/error_handlers.hpp"

namespace mpisafe::handlers {
namespace {

void declare_flag(CollectiveArguments& call, const char* name, const int& flag) {
    call.same_in_group(name, {&flag, 1}, true);
}

void declare_color(CollectiveArguments& call, int color) {
    if (color < 0 && color != MPI_UNDEFINED)
        call.add_usage_error(make_negative_value_error("colour", color, MPI_ERR_ARG));
}

void declare_split_type(CollectiveArguments& call, const int& split_type) {
    if (split_type != MPI_UNDEFINED) call.same_in_group("split type", {&split_type, 1});
}

int get_dimension_count(MPI_Comm comm) {
    int topology = MPI_UNDEFINED;
    int dimensions = 0;
    PMPI_Topo_test(comm, &topology);
    if (topology == MPI_CART) PMPI_Cartdim_get(comm, &dimensions);
    return dimensions;
}

// Different ranks may pass disjoint groups, but each member of a group must pass that same group. So each member
// adds a hash of its link to the next member and subtracts that of its link from the previous one: the sum must be 0.
void declare_group(CollectiveArguments& call, MPI_Group group) {
    int size = 0;
    int group_rank = MPI_UNDEFINED;
    if (group == MPI_GROUP_NULL) return call.add_usage_error(UsageError{MPI_ERR_GROUP, "passed a null group"});
    if (!succeeds_silently([&] { return PMPI_Group_size(group, &size); }))
        return call.add_usage_error(UsageError{MPI_ERR_GROUP, "passed a handle that is no group"});
    PMPI_Group_rank(group, &group_rank);
    if (group_rank == MPI_UNDEFINED) return;
    const std::array neighbors{(group_rank + size - 1) % size, (group_rank + 1) % size};
    std::array<int, 2> ranks{};
    PMPI_Group_translate_ranks(group, 2, neighbors.data(), process->world_group, ranks.data());
    const auto hash_link = [&](int from, int to, int index) { return mix(mix(from, to), mix(index, size)); };
    call.balances(
        hash_link(process->rank, ranks[1], neighbors[1]) - hash_link(ranks[0], process->rank, group_rank),
        fmt::format("a group of {} in which rank {} comes before it and rank {} after", size, ranks[0], ranks[1]));
}

// Both ends must list each edge.
void declare_adjacent_edges(CollectiveArguments& call, std::span<const int> sources, std::span<const int> destinations,
                            const int& reorder) {
    declare_flag(call, "reorder", reorder);
    const int rank = call.communicator().rank;
    std::uint64_t term = 0;
    for (const int source : sources) term -= source == MPI_PROC_NULL ? 0 : mix(source + 1, rank);
    for (const int destination : destinations) term += destination == MPI_PROC_NULL ? 0 : mix(rank + 1, destination);
    static constexpr std::size_t max_printed_ranks = 8;
    const auto format_ranks = [](std::span<const int> ranks) {
        return fmt::format("{}", fmt::join(ranks.first(std::min(ranks.size(), max_printed_ranks)), ", "));
    };
    call.balances(term, fmt::format("{} sources [{}] and {} destinations [{}]", sources.size(), format_ranks(sources),
                                    destinations.size(), format_ranks(destinations)));
}

void declare_cartesian_topology(CollectiveArguments& call, int ndims, const int* dims, const int* periods,
                                const int& reorder) {
    call.same_in_group("dimensions", make_span(dims, ndims));
    call.same_in_group("periods", make_span(periods, ndims), true);
    declare_flag(call, "reorder", reorder);
}

void declare_remaining_dimensions(CollectiveArguments& call, MPI_Comm comm, const int* remain_dims) {
    call.same_in_group("remaining dimensions", make_span(remain_dims, get_dimension_count(comm)), true);
}

void declare_graph_topology(CollectiveArguments& call, int nnodes, const int* index, const int* edges,
                            const int& reorder) {
    const std::span<const int> edge_ends = make_span(index, nnodes <= call.communicator().size ? nnodes : 0);
    call.same_in_group("index", edge_ends);
    call.same_in_group("edges", make_span(edges, edge_ends.empty() ? 0 : edge_ends.back()));
    declare_flag(call, "reorder", reorder);
}

// Replaces the wrapper's `errhandler` by its proxy before `run` passes it to the library.
int create_from_groups(const CallSite& site, MPI_Errhandler& errhandler, MPI_Comm* newcomm, auto run) {
    errhandler = error_handlers::get_proxy(errhandler);
    return register_parentless_communicator(site, run(), newcomm);
}

int connect_jobs(const CallSite& site, CallName name, int root, MPI_Comm comm, MPI_Comm* newcomm, auto run) {
    before_connecting_jobs(root, comm);
    return creating_collective(
        site, name, comm, newcomm, MPI_COMM_NULL, [&](CollectiveArguments& call) { call.rooted_at(root); }, run);
}

int join_jobs(int fd, MPI_Comm* intercomm) {
    before_connecting_jobs(0, MPI_COMM_SELF);
    return PMPI_Comm_join(fd, intercomm);
}

// A dynamic window has no `extent`.
int create_window(const CallSite& site, CallName name, MPI_Comm comm, std::optional<WindowExtent> extent, MPI_Win* win,
                  auto run) {
    if (const int error = validate_new_window(site, comm, extent.value_or(WindowExtent{}), win)) return error;
    const int code = creating_collective(
        site, name, comm, win, MPI_WIN_NULL, [](CollectiveArguments& /*call*/) {}, run);
    return register_handle(&Handles::windows, site, register_window(site, code, comm, extent, win), win, MPI_WIN_NULL);
}

}  // namespace
}  // namespace mpisafe::handlers
