// Handlers of the puts, gets and accumulates.
#pragma once

#include "safety/layer/rma/access.hpp"

namespace mpisafe::handlers {
namespace {

using LocalBuffer = RemoteAccess::Local;
using TargetBuffer = RemoteAccess::Target;

int validate_and_run(const CallSite& site, MPI_Win win, auto find_usage_error, auto run) {
    const int error = validate_window_call(site, win, find_usage_error);
    return error != MPI_SUCCESS ? error : run();
}

template <RmaValidationCache::Kind Kind>
RemoteAccess& check_origin(RemoteAccess&& access, const LocalBuffer& origin, MPI_Op op) {
    if (Kind == RmaValidationCache::put) return access.writes(origin);
    return Kind == RmaValidationCache::get ? access.reads(origin, "origin") : access.accumulates(origin, op, false);
}

// MPI_Put, MPI_Get and MPI_Accumulate after a cache miss. Takes values, so that the fast path needs no stack frame.
template <RmaValidationCache::Kind Kind, auto Function>
[[gnu::noinline]] int access(CallSite site, LocalBuffer origin, TargetBuffer target, MPI_Op op, MPI_Win win,
                             auto... arguments) {
    const auto find_usage_error = [&](Window& window) {
        return check_origin<Kind>(RemoteAccess(site, window, target), origin, op)
            .finish_checks(Kind, {origin.count, origin.type, target.count, target.type, op});
    };
    return validate_and_run(site, win, find_usage_error, [&] { return Function(arguments...); });
}

template <RmaValidationCache::Kind Kind>
int start_access(const CallSite& site, const LocalBuffer& origin, const TargetBuffer& target, MPI_Op op, MPI_Win win,
                 MPI_Request* request, auto run) {
    const auto find_usage_error = [&](Window& window) {
        return check_origin<Kind>(RemoteAccess(site, window, target), origin, op).finish_checks(request);
    };
    return validate_and_run(site, win, find_usage_error, run);
}

int get_accumulate(const CallSite& site, const LocalBuffer& origin, const LocalBuffer& result,
                   const TargetBuffer& target, MPI_Op op, MPI_Win win, std::optional<MPI_Request*> request, auto run) {
    const auto find_usage_error = [&](Window& window) {
        return RemoteAccess(site, window, target)
            .accumulates(origin, op, true)
            .reads(result, "result")
            .finish_checks(request);
    };
    return validate_and_run(site, win, find_usage_error, run);
}

int fetch_and_op(const CallSite& site, const void* origin_addr, void* result_addr, MPI_Datatype datatype,
                 int target_rank, MPI_Aint target_disp, MPI_Op op, MPI_Win win) {
    const int error = validate_window_call(site, win, [&](Window& window) {
        return RemoteAccess(site, window, {target_rank, target_disp, 1, datatype})
            .on_one_element(false)
            .accumulates({origin_addr, 1, datatype}, op, true)
            .reads({result_addr, 1, datatype}, "result")
            .finish_checks();
    });
    if (error != MPI_SUCCESS) return error;
    return PMPI_Fetch_and_op(origin_addr, result_addr, datatype, target_rank, target_disp, op, win);
}

int compare_and_swap(const CallSite& site, const void* origin_addr, const void* compare_addr, void* result_addr,
                     MPI_Datatype datatype, int target_rank, MPI_Aint target_disp, MPI_Win win) {
    const int error = validate_window_call(site, win, [&](Window& window) {
        return RemoteAccess(site, window, {target_rank, target_disp, 1, datatype})
            .on_one_element(true)
            .writes({origin_addr, 1, datatype})
            .writes({compare_addr, 1, datatype})
            .reads({result_addr, 1, datatype}, "result")
            .finish_checks();
    });
    if (error != MPI_SUCCESS) return error;
    return PMPI_Compare_and_swap(origin_addr, compare_addr, result_addr, datatype, target_rank, target_disp, win);
}

}  // namespace
}  // namespace mpisafe::handlers
