// Handlers of the calls that synchronize on a window, attach memory to it or free it.
#pragma once

#include <fmt/format.h>

#include "safety/core/buffers/attachments.hpp"
#include "safety/layer/entry/c/remote_accesses.hpp"
#include "safety/layer/groups/queries.hpp"
#include "safety/layer/objects/handle_registration.hpp"
#include "safety/layer/objects/rank_map_cache.hpp"
#include "safety/layer/progress/blocking_wait.hpp"
#include "safety/layer/progress/stall_watchdog.hpp"

namespace mpisafe::handlers {
namespace {

Epochs::Ranks translate_to_window_ranks(MPI_Group group, MPI_Win window) {
    MPI_Group window_group = MPI_GROUP_NULL;
    PMPI_Win_get_group(window, &window_group);
    const std::vector<int> ranks = groups::translate_all_ranks(window_group, group);
    PMPI_Group_free(&window_group);  // the layer's own PMPI_Group_free, since it may now track the group
    return {ranks.begin(), ranks.end()};
}

// MPI_Win_wait by polling, so that a stall can be reported with its call site.
int poll_exposure_epoch(const CallSite& site, MPI_Win window) {
    if (!active) return PMPI_Win_wait(window);
    CallContext call(site);
    int done = 0;
    for (BlockingWait waiting;; waiting.pause([](std::vector<WaitCondition>& /*conditions*/) {})) {
        const int code = PMPI_Win_test(window, &done);
        if (done != 0 || code != MPI_SUCCESS) return code;
    }
}

OptionalUsageError check_target_group(MPI_Group group) {
    return group == MPI_GROUP_NULL ? UsageError{MPI_ERR_GROUP, "passed MPI_GROUP_NULL"} : OptionalUsageError();
}

OptionalUsageError check_lock_type(int type) {
    if (type == MPI_LOCK_SHARED || type == MPI_LOCK_EXCLUSIVE) return std::nullopt;
    return UsageError{MPI_ERR_LOCKTYPE, fmt::format("passed {}, which is no type of lock", type)};
}

OptionalUsageError check_is_dynamic(const Window& window) {
    return window.dynamic ? OptionalUsageError()
                          : UsageError{MPI_ERR_RMA_FLAVOR, "passed a window that is not dynamic"};
}

// Libraries differ on whether MPI_PROC_NULL may be locked, so that is left to them.
template <class... UsageErrors>
OptionalUsageError check_target_call(const Window& window, int rank, UsageErrors... usage_errors) {
    return rank == MPI_PROC_NULL ? OptionalUsageError()
                                 : get_first_error(check_target_rank(window, rank), std::move(usage_errors)...);
}

// For a call that may block on any member of the window.
template <auto Function>
int run_with_watchdog(const CallSite& site, auto... arguments) {
    return stall_watchdog.watch<Function>(site, StallWatchdog::window_peers, arguments...);
}

int win_fence(const CallSite& site, int assertion, MPI_Win win) {
    constexpr int allowed = MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED;
    const auto fence = [&] {
        const int error = check_window_collective_order(site, "MPI_Win_fence", win);
        return error != MPI_SUCCESS ? error : PMPI_Win_fence(assertion, win);
    };
    return change_window(
        site, win,
        [&](Window& window) {
            return get_first_error(check_assertion(assertion, allowed), window.epochs.check_fence(assertion));
        },
        fence, [&](Window& window) { window.epochs.fence(assertion); });
}

int win_lock(const CallSite& site, int lock_type, int rank, int assertion, MPI_Win win) {
    return change_window(
        site, win,
        [&](Window& window) {
            return check_target_call(window, rank, check_lock_type(lock_type),
                                     check_assertion(assertion, MPI_MODE_NOCHECK), window.epochs.check_lock(rank));
        },
        [&] { return stall_watchdog.watch<PMPI_Win_lock>(site, rank, lock_type, rank, assertion, win); },
        [&](Window& window) {
            if (rank != MPI_PROC_NULL) window.epochs.lock(rank);
        });
}

// Records the unlock first, since another thread may take the lock as soon as the library has released it.
int win_unlock(const CallSite& site, int rank, MPI_Win win) {
    const auto release = [&](Window& window) {
        OptionalUsageError usage_error = check_target_call(window, rank, window.epochs.check_unlock(rank));
        window.epochs.unlock(rank);
        return usage_error;
    };
    return validate_and_run(site, win, release,
                            [&] { return stall_watchdog.watch<PMPI_Win_unlock>(site, rank, rank, win); });
}

int win_lock_all(const CallSite& site, int assertion, MPI_Win win) {
    return change_window(
        site, win,
        [&](Window& window) {
            return get_first_error(check_assertion(assertion, MPI_MODE_NOCHECK), window.epochs.check_opening());
        },
        [&] { return run_with_watchdog<PMPI_Win_lock_all>(site, assertion, win); },
        [](Window& window) { window.epochs.set_all_locked(true); });
}

int win_unlock_all(const CallSite& site, MPI_Win win) {
    return change_window(
        site, win, [](Window& window) { return window.epochs.check_unlock_all(); },
        [&] { return run_with_watchdog<PMPI_Win_unlock_all>(site, win); },
        [](Window& window) { window.epochs.set_all_locked(false); });
}

int win_start(const CallSite& site, MPI_Group group, int assertion, MPI_Win win) {
    return change_window(
        site, win,
        [&](Window& window) {
            return get_first_error(check_target_group(group), check_assertion(assertion, MPI_MODE_NOCHECK),
                                   window.epochs.check_opening());
        },
        [&] { return run_with_watchdog<PMPI_Win_start>(site, group, assertion, win); },
        [&](Window& window) { window.epochs.set_started(translate_to_window_ranks(group, win)); });
}

int win_complete(const CallSite& site, MPI_Win win) {
    return change_window(
        site, win, [](Window& window) { return window.epochs.check_complete(); },
        [&] { return run_with_watchdog<PMPI_Win_complete>(site, win); },
        [](Window& window) { window.epochs.set_started(std::nullopt); });
}

int win_post(const CallSite& site, MPI_Group group, int assertion, MPI_Win win) {
    constexpr int allowed = MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT;
    return change_window(
        site, win,
        [&](Window& window) {
            return get_first_error(check_target_group(group), check_assertion(assertion, allowed),
                                   window.epochs.check_post());
        },
        [&] { return PMPI_Win_post(group, assertion, win); }, [](Window& window) { window.epochs.set_posted(true); });
}

int win_wait(const CallSite& site, MPI_Win win) {
    return change_window(
        site, win, [](Window& window) { return window.epochs.check_wait(); },
        [&] { return poll_exposure_epoch(site, win); }, [](Window& window) { window.epochs.set_posted(false); });
}

int win_test(const CallSite& site, MPI_Win win, int* flag) {
    return change_window(
        site, win,
        [&](Window& window) { return flag == nullptr ? make_null_pointer_error("flag") : window.epochs.check_wait(); },
        [&] { return PMPI_Win_test(win, flag); }, [&](Window& window) { window.epochs.set_posted(*flag == 0); });
}

template <auto Flush>
int win_flush(const CallSite& site, int rank, MPI_Win win) {
    return validate_and_run(
        site, win, [&](Window& window) { return check_target_call(window, rank, window.epochs.check_flush()); },
        [&] { return stall_watchdog.watch<Flush>(site, rank, rank, win); });
}

template <auto FlushAll>
int win_flush_all(const CallSite& site, MPI_Win win) {
    return validate_and_run(
        site, win, [](Window& window) { return window.epochs.check_flush(); },
        [&] { return run_with_watchdog<FlushAll>(site, win); });
}

int win_attach(const CallSite& site, MPI_Win win, void* base, MPI_Aint size) {
    const auto begin = reinterpret_cast<std::uintptr_t>(base);
    return change_window(
        site, win,
        [&](Window& window) {
            return size < 0 ? make_negative_value_error("size", size, MPI_ERR_SIZE) : check_is_dynamic(window);
        },
        [&] { return PMPI_Win_attach(win, base, size); },
        [&](Window& window) {
            if (Attachments* attachments = get_attachments(process->rank))
                attachments->attach(window.id, begin, begin + size);
        });
}

int win_detach(const CallSite& site, MPI_Win win, const void* base) {
    return change_window(
        site, win, check_is_dynamic, [&] { return PMPI_Win_detach(win, base); },
        [&](Window& window) {
            if (Attachments* attachments = get_attachments(process->rank))
                attachments->detach(window.id, reinterpret_cast<std::uintptr_t>(base));
        });
}

int win_free(const CallSite& site, MPI_Win* win) {
    if (win == nullptr) return PMPI_Win_free(win);
    std::uint64_t dynamic_id = 0;
    int code = validate_window_call(site, *win, [&](const Window& window) {
        if (window.dynamic) dynamic_id = window.id;
        return window.epochs.check_free();
    });
    if (code != MPI_SUCCESS || (code = check_window_collective_order(site, "MPI_Win_free", *win)) != MPI_SUCCESS)
        return code;
    unregister_handle(&Handles::windows, win);
    if ((code = PMPI_Win_free(win)) != MPI_SUCCESS || dynamic_id == 0) return code;
    const Lock lock;
    if (Attachments* attachments = get_attachments(process->rank)) attachments->detach_all(dynamic_id);
    return code;
}

}  // namespace
}  // namespace mpisafe::handlers
