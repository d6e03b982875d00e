#include "safety/layer/rma/epochs.hpp"

#include <fmt/format.h>

namespace mpisafe {

OptionalUsageError Epochs::make_sync_error(std::string description) const {
    return is_checking_enabled ? UsageError{Check::invalid_rma_epoch, std::move(description)} : OptionalUsageError();
}

const char* Epochs::get_closing_call() const {
    if (all_locked_) return "MPI_Win_unlock_all";
    if (!locked_.empty()) return "MPI_Win_unlock";
    if (started_) return "MPI_Win_complete";
    return needs_closing_fence_ ? "MPI_Win_fence" : nullptr;
}

OptionalUsageError Epochs::check_no_open_epoch(const char* description, const char* closing_call) const {
    if (closing_call == nullptr || !is_checking_enabled) return std::nullopt;
    return make_sync_error(fmt::format("{} in an epoch that {} has yet to close", description, closing_call));
}

[[gnu::noinline]] OptionalUsageError Epochs::make_epoch_error(int target, bool with_request) const {
    const char* reason = with_request       ? "without the lock that a request-based call requires"
                         : started_         ? "although it is not in the group of MPI_Win_start"
                         : !locked_.empty() ? "while it holds locks on other targets only"
                                            : "outside an epoch: no fence, lock or MPI_Win_start has opened one";
    return make_sync_error(fmt::format("accessed target {} {}", target, reason));
}

OptionalUsageError Epochs::check_fence(int assertion) const {
    if (needs_closing_fence_ && (assertion & MPI_MODE_NOPRECEDE) != 0)
        return make_sync_error("asserted MPI_MODE_NOPRECEDE, but has accessed the window since its last fence");
    return check_no_open_epoch("called a fence", posted_                ? "MPI_Win_wait"
                                                 : needs_closing_fence_ ? nullptr
                                                                        : get_closing_call());
}

OptionalUsageError Epochs::check_lock(int target) const {
    if (locked_.contains(target)) return make_sync_error(fmt::format("locked target {} a second time", target));
    return check_no_open_epoch("took a lock", locked_.empty() ? get_closing_call() : nullptr);
}

OptionalUsageError Epochs::check_unlock(int target) const {
    if (locked_.contains(target)) return std::nullopt;
    return make_sync_error(fmt::format("unlocked target {} without MPI_Win_lock", target));
}

OptionalUsageError Epochs::check_opening() const {
    return check_no_open_epoch("opened an access epoch", get_closing_call());
}

OptionalUsageError Epochs::check_unlock_all() const {
    return all_locked_ ? OptionalUsageError() : make_sync_error("unlocked all targets without MPI_Win_lock_all");
}

OptionalUsageError Epochs::check_complete() const {
    return started_ ? OptionalUsageError() : make_sync_error("completed an epoch without MPI_Win_start");
}

OptionalUsageError Epochs::check_post() const {
    return check_no_open_epoch("opened an exposure epoch", posted_ ? "MPI_Win_wait" : nullptr);
}

OptionalUsageError Epochs::check_wait() const {
    return posted_ ? OptionalUsageError()
                   : make_sync_error("waited for the end of an exposure epoch without MPI_Win_post");
}

OptionalUsageError Epochs::check_flush() const {
    return all_locked_ || !locked_.empty() ? OptionalUsageError()
                                           : make_sync_error("flushed a window on which it holds no lock");
}

OptionalUsageError Epochs::check_free() const {
    return check_no_open_epoch("freed a window", posted_ ? "MPI_Win_wait" : get_closing_call());
}

}  // namespace mpisafe
